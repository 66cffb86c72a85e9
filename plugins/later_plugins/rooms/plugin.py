"""Puts the gate into every job's steps."""

from pathlib import Path

from ..core.drivers import Sandbox
from ..jobs.plugins import Plugin
from ..storage.sql import Schema
from . import decorating
from .engine.gate import RoomGate
from .sql.tables import tables_of
from .task_rooms import prepare

_HERE = Path(__file__).parent


def _isolate(sandbox: Sandbox) -> None:
    sandbox.patch(decorating, "named_rooms", {name: rooms.copy() for name, rooms in decorating.named_rooms.items()})


plugin = Plugin(
    schema=Schema("rooms", _HERE / "sql" / "migrations"),
    sql=lambda jobs, step: RoomGate(jobs, tables_of(step)),
    prepare=prepare,
    isolate=_isolate,
)
