"""Schedule in SQL: records, queries and migrations."""
