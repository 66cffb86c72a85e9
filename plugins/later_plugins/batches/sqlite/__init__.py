"""Batches on SQLite: the same steps as ``batches/lua``."""
