"""Puts the gate into every job's steps."""

from collections.abc import Callable
from pathlib import Path

from ..core.drivers import Sandbox
from ..core.lazy import at_first_call
from ..jobs.plugins import Plugin
from ..storage.sql import Schema
from . import decorating
from .task_rooms import prepare

_HERE = Path(__file__).parent


def _isolate(sandbox: Sandbox) -> None:
    sandbox.patch(decorating, "named_rooms", {name: rooms.copy() for name, rooms in decorating.named_rooms.items()})


@at_first_call
def _join() -> Callable[..., object]:
    from .engine.gate import RoomGate
    from .sql.tables import tables_of

    return lambda jobs, step: RoomGate(jobs, tables_of(step))


plugin = Plugin(
    schema=Schema("rooms", _HERE / "sql" / "migrations"),
    sql=_join,
    prepare=prepare,
    isolate=_isolate,
)
