"""Counters and history on SQLite."""
