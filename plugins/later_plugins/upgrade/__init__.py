"""Brings a store from format 1 to the present one. Only ``plugin`` is loaded for a store that was never in it."""
