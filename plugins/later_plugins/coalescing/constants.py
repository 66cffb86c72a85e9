"""Values that the engine and its Lua share."""

LOSSES_BEFORE_ALONE = 2
"""An item that has lost so many workers may be what kills them, and has its calls to itself."""
