"""Queries about jobs, on Redis."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ...storage.reading import RedisQueries
from ...storage.scripts import Scripts
from ..filters import STATES
from ..record import Job, Stored
from ..views import Slice, Source

_LUA = Scripts(Path(__file__).parent / "lua")


class RedisJobQueries(RedisQueries):
    def sizes(self, states: tuple[str, ...]) -> list[tuple[str, str, int]]:
        return sorted(map(tuple, self._store.run(_LUA.query_kinds, states=states)))

    def label_size(self, label: str) -> int:
        return int(self._store.run(_LUA.query_sizes, keys=[f"index:{label}"])[0])

    def slice(self, source: Source, before: int | None, count: int) -> Slice:
        reply = self._store.run(_LUA.query_slice, **source._asdict(), before=before, count=count, records=True)
        return Slice(list(map(Stored.load, reply["jobs"])), int(reply["floor"]) if "floor" in reply else None)

    def all_ids(self) -> Iterator[list[str]]:
        """Pages of the ids of all jobs."""
        reply: dict[str, Any] = {"floor": None}
        while "floor" in reply:
            reply = self._store.run(_LUA.query_slice, states=STATES, before=reply["floor"], count=200)
            yield list(reply["jobs"])

    def expired(self, start: int, count: int) -> tuple[list[Job], bool]:
        reply = self._store.run(_LUA.query_expired, start=start, count=count)
        return [Job.load(record["id"], record) for record in reply["jobs"]], reply["more"]

    def overdue(self, due_by: int) -> tuple[int, int, int | None]:
        reply = self._store.run(_LUA.query_overdue, due_by=due_by)
        return reply["expired"], reply["overdue"], reply.get("oldest")

    def payload(self, job_id: str) -> str | None:
        found = self._store.run(_LUA.read, ids=[job_id], payloads=True)["found"]
        return found[0].get("payload") or None if found else None

    def upcoming(self, count: int) -> list[Job]:
        return [Job.load(record["id"], record) for record in self._store.run(_LUA.query_upcoming, count=count)]

    def unpublished(self, brokers: list[str]) -> list[int]:
        return list(self._store.run(_LUA.query_sizes, keys=[f"unpublished:{broker}" for broker in brokers]))
