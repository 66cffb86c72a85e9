"""Alerts on SQLite."""
