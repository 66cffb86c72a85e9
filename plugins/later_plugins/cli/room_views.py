"""Waiting rooms as the store knows them, which needs no app."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any
from urllib.parse import unquote

from ..core.text import escape
from ..rooms.decorating import named_rooms
from ..rooms.definition import UNPLACED, describe_rule
from ..rooms.status import FOREVER, RoomStatus
from ..rooms.store import room_store
from ..storage.base import Store
from .output import state
from .phrases import span

HEADERS = ("room", "limit", "state", "waiting", "running", "available", "oldest", "drains in")


@dataclass(frozen=True)
class Room:
    store: Store
    id: str
    """Its name, escaped."""
    rules: Mapping[str, dict[str, Any]]
    override: Mapping[str, int]

    @property
    def name(self) -> str:
        return unquote(self.id)

    @property
    def keyed(self) -> bool:
        return any(rule["keyed"] for rule in self.rules.values())

    @property
    def limit(self) -> str:
        """In words. There are several rules while live workers disagree."""
        rules = sorted({describe_rule({**rule, **self.override}) for rule in self.rules.values()})
        return (" and ".join(rules) or "no worker declares it") + (" (overridden)" if self.override else "")

    def figures(self, limit: str | None = None) -> dict[str, Any]:
        """Those of one key's limit, or of the whole room."""
        fallback = {self.id: next(iter(self.rules.values()))} if self.rules else None
        return room_store(self.store).status(self.id, limit or (None if self.keyed else f"{self.id}:"), fallback)

    def document(self, limit: str | None = None) -> dict[str, Any]:
        figures = self.figures(limit)
        status = RoomStatus.of(figures)
        return {
            "name": self.name,
            "limit": self.limit,
            "keyed": self.keyed,
            "paused": status.paused_until is not None,
            **vars(status),
            "paused_until": None if status.paused_until == FOREVER else status.paused_until,
        }


def known_rooms(store: Store) -> dict[str, Room]:
    """By name and in its order: the store's, and those with a name in the imported app."""
    stored = {found["name"]: found for found in room_store(store).rooms()}
    declared = {escape(name): room.rule for name, rooms in named_rooms.items() for room in rooms}
    rooms = []
    for room in {*stored, *declared} - {UNPLACED}:
        found = stored.get(room, {})
        rules = found.get("rules") or ({declared[room]["id"]: declared[room]} if room in declared else {})
        rooms.append(Room(store, room, rules, found.get("override") or {}))
    return {room.name: room for room in sorted(rooms, key=lambda room: room.name)}


def row(room: Mapping[str, Any], now: int) -> list[object]:
    """A room's document, under ``HEADERS``."""

    def left(until: datetime | None) -> str | None:
        return span(until.timestamp() * 1_000 - now) if until else None

    condition = state("paused" if room["paused"] else "active")
    if room["paused_until"]:
        condition.append(f" {left(room['paused_until'])}")
    oldest = None if room["oldest_wait"] is None else span(room["oldest_wait"].total_seconds() * 1_000)
    counts = [room["waiting"], room["running"], room["available"]]
    return [room["name"], room["limit"], condition, *counts, oldest, left(room["drains_at"])]
