"""The checks and their repairs, ported to Lua."""
