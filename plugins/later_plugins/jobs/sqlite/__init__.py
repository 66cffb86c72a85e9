"""Jobs on SQLite: the same machine as ``jobs/lua``, file for file."""
