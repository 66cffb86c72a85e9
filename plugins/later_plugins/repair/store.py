"""What a store does for a check."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Protocol

from ..storage.base import Store


class RepairStore(Protocol):
    """With ``repair``, a step mends what it finds. Most give pairs of the fields of ``Damage``."""

    def claim(self, turn: int) -> bool:
        """Whether damage has been noted and nobody is repairing it. If so, this caller is, for ``turn``."""

    def release(self) -> None:
        """Clear the note, unless there has been another since the claim."""

    def overwritten(self, repair: bool) -> Iterator[list[Any]]:
        """Whole collections that something else has been put in place of. No other step can read past those."""

    def strays(self, repair: bool) -> Iterator[list[Any]]:
        """Unreadable small records, and entries of indexes that lead nowhere."""

    def key_index(self, repair: bool) -> Iterator[list[Any]]:
        """Keys that their room's index lacks, and those in it that have no record."""

    def ids(self, kind: str) -> Iterator[list[str]]:
        """Pages of every ``job``, ``scope`` (limit or room), ``batch``, ``run`` or ``schedule`` that has any trace."""

    def jobs(self, ids: Sequence[str], repair: bool) -> Mapping[str, Any]:
        """``found``, and ``limited``: the id, lease (or zero) and limits of each job that runs or waits in a room."""

    def bury(self, job_id: str) -> Mapping[str, Any]:
        """Delete what is left of a job that has lost its record, and raise an alert. Gives any ``payload`` and
        ``history`` that it had."""

    def counts(self, holders: Mapping[str, list[str]], since: int, lease: int, repair: bool) -> list[Any]:
        """Count again for each scope. ``holders`` has the jobs that were seen to run in it since ``since``."""

    def members(self, batch_id: str, start: int, repair: bool) -> Mapping[str, Any]:
        """For a page of a batch: ``found``, how many ended and left no result or error (``traceless``), the keys
        of those among them that have no record (``gone``), and the ``next`` start."""

    def lose_members(self, batch_id: str, traceless: int, gone: Sequence[str], repair: bool) -> list[Any]:
        """Count as failed those of the traceless members that the batch still waits for."""

    def run(self, run_id: str, repair: bool) -> list[Any]: ...

    def schedule(self, schedule_id: str) -> Mapping[str, Any] | None:
        """Its ``record`` and ``stamp``, and whether it ``has_draft`` and is ``indexed``."""

    def delete_schedule(self, schedule_id: str, stamp: str) -> None: ...


def repair_store(store: Store) -> RepairStore:
    return store.part(redis=_redis, sqlite=_sqlite)


def _redis(store: Any) -> RepairStore:
    from .redis.store import RedisRepairs

    return RedisRepairs(store)


def _sqlite(store: Any) -> RepairStore:
    from .sql.store import SqliteRepairs

    return SqliteRepairs(store)
