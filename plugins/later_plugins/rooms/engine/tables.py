"""What the engine needs of a store. Each method is one query in the step's transaction, and decides nothing."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Protocol

from .key_index import KeyIndex
from .models import Place


class RoomTable(Protocol):
    def load(self, name: str) -> str | None: ...

    def all(self) -> list[str]:
        """Every record."""

    def save(self, name: str, record: str, expires: int | None, rescan: str | None) -> None: ...

    def delete(self, name: str) -> None: ...

    def expired(self, now: int, count: int) -> list[str]:
        """Those that were saved with an ``expires`` that has come."""

    def rescanning(self) -> str | None:
        """The one that was saved with the least ``rescan``."""


class LimitTable(Protocol):
    def load(self, limit_id: str) -> str | None: ...

    def save(self, limit_id: str, record: str, idle: int | None) -> None: ...

    def delete(self, limit_id: str) -> None: ...

    def under(self, prefix: str, after: str, count: int) -> list[str]:
        """The ids that begin with ``prefix``, in order."""

    def idle(self, now: int, count: int) -> list[str]:
        """Those that were saved with an ``idle`` that has come, oldest first."""


class StartTable(Protocol):
    """Each limit's log of the times and amounts of its starts."""

    def after(self, limit_id: str, time: int) -> AbstractContextManager[Iterator[tuple[int, int]]]:
        """In order, and read only as far as the caller goes."""

    def summary(self, limit_id: str) -> tuple[int, int, int | None, int | None]:
        """The total amount, the number of entries, and the oldest and newest times."""

    def add(self, limit_id: str, time: int, amount: int) -> None: ...

    def change(self, limit_id: str, time: int, new_time: int, change: int) -> None: ...

    def trim(self, limit_id: str, until: int) -> None: ...


class DueTable(Protocol):
    """When the line that a limit has on a route is next looked at."""

    def first(self, route: str) -> tuple[str, int] | None:
        """The limit that is due soonest, and when."""

    def get(self, route: str, limit_id: str) -> int | None: ...

    def set(self, route: str, limit_id: str, time: int, only_earlier: bool) -> None: ...

    def delete(self, route: str, limit_id: str) -> None: ...

    def routes(self, start: str) -> list[str]:
        """Those that go on from ``start``, in order."""


class LaneTable(Protocol):
    def join(self, lane: str, rank: int, job_id: str) -> None: ...

    def leave(self, lane: str, rank: int) -> None: ...

    def head(self, lane: str) -> tuple[str, int] | None:
        """The job of the least rank, and that rank."""

    def first(self, lane: str, count: int) -> list[str]: ...


class PlaceTable(Protocol):
    def load(self, party: str) -> Place | None: ...

    def save(self, place: Place) -> None: ...

    def delete(self, party: str) -> None: ...

    def first(self, line: str) -> tuple[str, int] | None:
        """The party with the least ticket, and that ticket."""


class ParkedTable(Protocol):
    """The jobs that wait for each scope, which is a limit or a whole room."""

    def add(self, scope: str, place: int, since: int, job_id: str) -> None:
        """Unless the place is taken."""

    def remove(self, scope: str, place: int) -> None: ...

    def summary(self, scope: str) -> tuple[int, int | None]:
        """How many there are, and since when the first has waited."""


@dataclass
class Tables:
    rooms: RoomTable
    limits: LimitTable
    starts: StartTable
    due: DueTable
    lanes: LaneTable
    places: PlaceTable
    parked: ParkedTable
    keys: KeyIndex
