"""Waiting rooms as the store knows them, which needs no app."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any
from urllib.parse import unquote

from ..core.text import escape
from ..storage.base import Store
from . import decorating
from .definition import UNPLACED, describe_rule, limit_id
from .status import FOREVER, RoomStatus
from .store import room_store


@dataclass(frozen=True)
class KnownRoom:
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

    def limit_of(self, key: Sequence[str]) -> str | None:
        """The id of one key's limit. With no key, ``None`` stands for the whole room."""
        return limit_id(self.name, tuple(key), True) if key else None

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


def known_rooms(store: Store) -> dict[str, KnownRoom]:
    """By name and in its order: the store's, and those with a name in the imported app."""
    stored = {found["name"]: found for found in room_store(store).rooms()}
    declared = {escape(name): room.rule for name, rooms in decorating.named_rooms.items() for room in rooms}
    rooms = []
    for room in {*stored, *declared} - {UNPLACED}:
        found = stored.get(room, {})
        rules = found.get("rules") or ({declared[room]["id"]: declared[room]} if room in declared else {})
        rooms.append(KnownRoom(store, room, rules, found.get("override") or {}))
    return {room.name: room for room in sorted(rooms, key=lambda room: room.name)}
