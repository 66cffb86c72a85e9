"""The history's table. The counters are among the store's single values."""

from pathlib import Path

from ...storage.sql import Schema

SCHEMA = Schema("stats", Path(__file__).parent / "migrations")
