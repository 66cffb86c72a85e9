"""Rooms on SQLite: the same gate as ``rooms/lua``, file for file."""
