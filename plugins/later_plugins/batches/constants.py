"""Values that the engine and its Lua share. Times are in milliseconds."""

from ..core.durations import DAY

OPEN_FOR = DAY
"""A batch whose block has added nothing for so long is closed."""

MOST_DEPTH = 32
"""Batches within batches."""

RESULTS_PER_STEP = 1_000
RESULT_BYTES_PER_STEP = 4 * 1024 * 1024

BATCHES_PER_TICK = 20
MEMBERS_PER_TICK = 200
"""How many members a tick cancels or retries."""
