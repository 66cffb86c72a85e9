"""How a call gets its items and gives them back, for any store."""
