"""The tables of the checks, in SQLite."""
