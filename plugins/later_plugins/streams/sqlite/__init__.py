"""Streams on SQLite. Each step has its twin, with its guarantee, in ``streams/lua``."""
