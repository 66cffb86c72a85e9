"""Puts the gate into every job's steps."""

from pathlib import Path

from ..jobs.plugins import Plugin
from ..storage.sql import Schema
from .sqlite.gate import RoomGate
from .task_rooms import prepare

_HERE = Path(__file__).parent

plugin = Plugin(
    lua=sorted((_HERE / "lua" / "lib").glob("*.lua")),
    schema=Schema("rooms", _HERE / "sqlite" / "migrations"),
    sqlite=RoomGate,
    prepare=prepare,
)
