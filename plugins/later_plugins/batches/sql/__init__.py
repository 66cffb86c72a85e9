"""Batches in SQL: records, queries and migrations."""
