"""Values that the engine and its Lua share. Times are in milliseconds."""

EVENTS_PER_STEP = 500
EVENT_BYTES_PER_STEP = 8 * 1024 * 1024

GROUP_LEASE = 30_000
GROUP_MAX_DELIVERIES = 5
"""For a group that was given neither."""

SHORTEST_TRIM_WAIT = 1_000
"""Retention looks at an idle stream no more often than this."""

STREAMS_PER_SWEEP = 4
STALE_GROUPS_PER_SWEEP = 20
