"""Batches in SQL: records, queries and migrations."""

from pathlib import Path

from ...storage.sql import Schema

SCHEMA = Schema("batches", Path(__file__).parent / "migrations")
