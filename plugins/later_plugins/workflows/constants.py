"""Values that the engine and its Lua share."""

CHORES_PER_STEP = 100
"""How much is done to runs in one step. The pumps do the rest."""
