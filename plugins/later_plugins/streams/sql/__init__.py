"""Streams in SQL: records, queries and migrations."""
