"""What a check needs of a store, beyond each feature's own tables. Each method is one query, and decides nothing."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from ...jobs.engine.tables import Indexes

Entry = tuple[str, int, str]
"""A lane and a rank, or a scope and a place, with the id of the job that stands there."""


class IdTable(Protocol):
    def page(self, kind: str, after: str, count: int) -> list[str]:
        """In order, of each ``job``, ``limit``, ``room``, ``batch``, ``run``, ``schedule``, ``job_set``
        or ``listed_key``."""


class JobTable(Protocol):
    def indexes(self, job_id: str) -> Indexes | None:
        """As stored, even if the record is unreadable."""

    def with_timer(self, start: int, end: int) -> list[str]: ...

    def entries(self, after: tuple[str, int, str], count: int) -> Sequence[tuple[str, int, str]]:
        """The name, position and job of entries in the sets of ``jobs/index.py``, in that order."""

    def has_entry(self, name: str, position: int, job_id: str) -> bool: ...

    def sizes(self, name: str) -> tuple[int, int]:
        """The size of a set as it is noted, and as it is."""

    def set_size(self, name: str, size: int) -> None: ...


class LineTable(Protocol):
    def lane_entries(self, after: tuple[str, int], count: int) -> Sequence[Entry]: ...

    def parked_entries(self, after: tuple[str, int], count: int) -> Sequence[Entry]: ...

    def in_lane(self, lane: str, rank: int) -> str | None: ...

    def is_parked(self, scope: str, place: int | None) -> bool: ...

    def is_listed(self, limit_id: str) -> bool:
        """In its room's index of keys."""

    def first_parked(self, scope: str, count: int) -> list[str]: ...


class MemberTable(Protocol):
    def next_uid(self, after: str) -> str | None:
        """Of a batch that has members."""

    def known_uids(self) -> list[str]:
        """Of the batches that have a readable record, or whose members are being deleted."""

    def has_any(self, uid: str) -> bool: ...

    def without_outcome(self, uid: str, start: int, stop: int) -> Sequence[tuple[str, str, str | None]]:
        """The key, job id and child id of each member at these positions that has no result or error, in order."""

    def count_results(self, uid: str) -> int: ...

    def has_error(self, uid: str, key: str) -> bool: ...


class RunTable(Protocol):
    def next_with_parts(self, after: str) -> str | None: ...

    def has_parts(self, run_id: str, now: int) -> bool:
        """Not if the run's timer has come, since they are then being deleted."""

    def count_chores(self, run_id: str) -> int: ...

    def delete_chores(self, run_id: str) -> None: ...


class ScheduleTable(Protocol):
    def read(self, schedule_id: str) -> Mapping[str, Any] | None:
        """Its ``record`` and ``stamp``, and whether it ``has_draft`` and is ``indexed``."""

    def delete(self, schedule_id: str, stamp: str) -> None:
        """Unless it has another stamp."""


@dataclass
class Tables:
    ids: IdTable
    jobs: JobTable
    lines: LineTable
    members: MemberTable
    runs: RunTable
    schedules: ScheduleTable
