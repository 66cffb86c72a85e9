"""``RepairStore`` for any store that has the engine's tables: it goes through them a page and a step at a time."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, Concatenate, ParamSpec, TypeVar

from ...jobs.engine.states import Jobs
from ..pages import PAGE
from . import steps
from .keys import listed_keys
from .steps import Check
from .tables import Tables

T = TypeVar("T")
P = ParamSpec("P")


class PagedRepairs(ABC):
    @abstractmethod
    def _write(self, step: Callable[[Jobs, Tables], T]) -> T:
        """Run a step in a transaction."""

    @abstractmethod
    def _read(self, query: Callable[[Tables], T]) -> T:
        """Run a query on a snapshot."""

    def overwritten(self, repair: bool) -> Iterator[list[Any]]:
        """A table holds only rows."""
        return iter(())

    def strays(self, repair: bool) -> Iterator[list[Any]]:
        for kind in ("room", "limit"):
            for names in self._pages(kind):
                yield self._check(repair, steps.unreadable, kind, names)
        for of_lanes in (True, False):
            after: tuple[str, int] | None = ("", 0)
            while after:
                found, after = self._check(repair, steps.entries, of_lanes, after)
                yield found
        entry: tuple[str, int, str] | None = ("", 0, "")
        while entry:
            found, entry = self._check(repair, steps.index_entries, entry)
            yield found
        for names in self._pages("job_set"):
            yield self._check(repair, steps.set_sizes, sorted(set(names)))
        known = frozenset(self._read(lambda tables: tables.members.known_uids()))
        for uid in self._distinct(lambda tables, after: tables.members.next_uid(after)):
            found, known = self._check(repair, steps.orphaned_members, uid, known)
            yield found

    def key_index(self, repair: bool) -> Iterator[list[Any]]:
        for kind in ("limit", "listed_key"):
            for ids in self._pages(kind):
                yield self._check(repair, listed_keys, ids)

    def ids(self, kind: str) -> Iterator[list[str]]:
        for table in ("limit", "room") if kind == "scope" else (kind,):
            yield from self._pages(table)
        if kind == "run":
            yield from ([run_id] for run_id in self._distinct(lambda tables, after: tables.runs.next_with_parts(after)))

    def jobs(self, ids: Sequence[str], repair: bool) -> Mapping[str, Any]:
        return self._check(repair, steps.job_records, ids)

    def bury(self, job_id: str) -> Mapping[str, Any]:
        return self._check(True, steps.bury, job_id)

    def counts(self, holders: Mapping[str, list[str]], since: int, lease: int, repair: bool) -> list[Any]:
        return self._check(repair, steps.counts, holders, since, lease)

    def members(self, batch_id: str, start: int, repair: bool) -> Mapping[str, Any]:
        return self._check(repair, steps.members, batch_id, start)

    def lose_members(self, batch_id: str, traceless: int, gone: Sequence[str], repair: bool) -> list[Any]:
        return self._check(repair, steps.lose_members, batch_id, traceless, gone)

    def run(self, run_id: str, repair: bool) -> list[Any]:
        return self._check(repair, steps.workflow_run, run_id)

    def schedule(self, schedule_id: str) -> Mapping[str, Any] | None:
        return self._read(lambda tables: tables.schedules.read(schedule_id))

    def delete_schedule(self, schedule_id: str, stamp: str) -> None:
        self._write(lambda _, tables: tables.schedules.delete(schedule_id, stamp))

    def _check(self, repair: bool, step: Callable[Concatenate[Check, P], T], /, *args: P.args, **kwargs: P.kwargs) -> T:
        return self._write(lambda jobs, tables: step(Check(jobs, tables, repair), *args, **kwargs))

    def _pages(self, kind: str) -> Iterator[list[str]]:
        page = [""]
        while page := self._read(lambda tables: tables.ids.page(kind, page[-1], PAGE)):
            yield page

    def _distinct(self, following: Callable[[Tables, str], str | None]) -> Iterator[str]:
        name = ""
        while name := self._read(lambda tables: following(tables, name)) or "":
            yield name
