"""Rooms in SQL: records, queries and migrations."""
