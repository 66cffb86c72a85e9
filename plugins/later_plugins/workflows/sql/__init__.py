"""Workflows in SQL: records, queries and migrations."""

from pathlib import Path

from ...storage.sql import Schema

SCHEMA = Schema("workflows", Path(__file__).parent / "migrations")
