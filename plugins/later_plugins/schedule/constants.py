"""Values that the engine and its Lua share. Times are in milliseconds."""

DUE_SOON = 1_500
"""A pump sleeps a second at most, so only a schedule that is due sooner than this needs a notification."""
