"""Rooms on Redis: the Lua port of the engine."""
