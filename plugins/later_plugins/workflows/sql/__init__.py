"""Workflows in SQL: records, queries and migrations."""
