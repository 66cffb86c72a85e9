"""Jobs in SQL: records, queries and migrations."""
