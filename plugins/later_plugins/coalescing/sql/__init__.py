"""Coalesced calls on SQLite."""
