"""Makes batches the owners of their members and callbacks."""

from pathlib import Path

from ..jobs.plugins import Plugin
from ..storage.sql import Schema
from .engine.batches import Batches

_HERE = Path(__file__).parent

plugin = Plugin(
    schema=Schema("batches", _HERE / "sql" / "migrations"),
    sql=Batches,
)
