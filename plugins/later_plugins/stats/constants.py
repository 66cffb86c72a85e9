"""Values that the counters and their Lua share."""

from ..jobs.engine import tally

MOST_SERIES = tally.MOST_SERIES

ONE_COUNT = 2**40
"""On Redis a series is one number, so that one command adds to it: its count times this, plus its milliseconds."""
