"""Connections, scripts, migrations and the clock. Knows no feature."""
