"""Runs and journals on SQLite."""
