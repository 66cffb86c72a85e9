"""The store's counters, and a few days of history that the pumps sample from them."""
