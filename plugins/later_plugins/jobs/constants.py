"""Values that the engine and its Lua share. Times are in milliseconds."""

from ..core.durations import DAY, HOUR, SECOND
from . import record

NEVER, LOCAL, HERE_ROUTE = record.NEVER, record.LOCAL, str(record.HERE)

MOST_BYTES = 1024 * 1024
"""A step that has handled so much in payloads and results leaves the other jobs to the next."""

LARGE = 16_384
"""A payload of more than this many bytes is enough to slow a step down."""

LONGEST_HISTORY = 50
"""Lines in a job's history."""

SHORT_RETENTION = HOUR
"""How long a success is kept that nobody will ask about."""

LONGEST_IN_BROKER = 30 * DAY
"""How long an ended job is kept while its message may still arrive."""

MOST_LOSSES = 5
"""A job fails once it has lost so many workers."""

NO_WAIT = 10
"""A job that is told to wait for less than this backs off instead."""

FIRST_BACKOFF = 250
LONGEST_BACKOFF = 60 * SECOND
MOST_DOUBLINGS = 20

LONGEST_PUMP_SLEEP = SECOND
"""Only what is due sooner than this needs a notification."""

MOST_CLAIMED = 500
"""Jobs that one step hands to its caller to publish."""

MOST_LOOKS = 100
"""Jobs that one step considers for a worker."""

MOST_DAMAGED = 100
"""Entries without a readable job that are dropped in search of the first in a list."""

PRIORITY_RANK = 10**13
"""What one level of priority is worth in a list's order: more than any time or sequence number."""

UPCOMING_SAMPLE = 1_000
"""How many of the nearest timers are searched for the scheduled jobs that come next."""

NEAREST = 200
"""How many of the jobs that next need a look are searched for an abandoned one."""
