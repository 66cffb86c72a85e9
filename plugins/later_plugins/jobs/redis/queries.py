"""Queries about jobs, on Redis. No step reads more than about a thousand records."""

from __future__ import annotations

import heapq
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import asdict
from itertools import islice
from pathlib import Path
from typing import Any

from ...core.messages import ENDED
from ...storage.reading import RedisQueries
from ...storage.scripts import Scripts
from ..record import Job, Stored
from ..views import Backlog, Filter, Order, Totals

_LUA = Scripts(Path(__file__).parent / "lua")
_UNFINISHED, _ENDED = "jobs:timers", "jobs:ended"


class RedisJobQueries(RedisQueries):
    def find(self, where: Filter, order: Order, count: int | None) -> Iterator[Stored]:
        indexes = {_ENDED if state in ENDED else _UNFINISHED for state in where.states} or {_UNFINISHED, _ENDED}
        request = {name: value for name, value in asdict(where).items() if value} | {"order": order}
        # A job that ends meanwhile moves from the first index to the second, so it is not missed.
        found = (match for index in sorted(indexes, reverse=True) for match in self._matches(index, request))
        ids = (match[-1] for match in found) if count is None else _latest(found, count, request)
        while chunk := list(islice(ids, 100)):
            yield from map(Stored.load, self._store.run(_LUA.query_read, ids=chunk))

    def totals(self, due_by: int) -> Totals:
        return Totals(**self._store.run(_LUA.query_totals, due_by=due_by))

    def upcoming(self, count: int) -> list[Job]:
        return [Job.load(record["id"], record) for record in self._store.run(_LUA.query_upcoming, count=count)]

    def backlog(self) -> Backlog:
        return Backlog(self._sizes("unpublished:"), self._sizes("published:") + self._sizes("offered:"))

    def _matches(self, index: str, request: dict[str, Any]) -> Iterator[Any]:
        request["index"] = index
        return self._scan(_LUA.query_find, request)

    def _sizes(self, family: str) -> Counter[str]:
        """The size of each sorted set of a family, which nothing but the key space lists."""
        self._store.identify()  # no script checks the format for this
        client, start = self._store.client, self._store.prefix + family
        pattern = re.sub(r"([\\*?\[\]])", r"\\\1", start) + "*"

        def sizes() -> Counter[str]:
            keys = {client.get_encoder().decode(key, force=True) for key in client.scan_iter(pattern, count=10_000)}
            return Counter({key.removeprefix(start): client.zcard(key) for key in keys})

        return +self._store.attempt(sizes)


def _latest(found: Iterable[Any], count: int, request: dict[str, Any]) -> Iterator[str]:
    """The ids of the latest matches. Raises the request's floor on the way, so that later pages have less to decode."""
    ranks: dict[str, list[int]] = {}
    for *rank, job_id in found:
        ranks[job_id] = rank  # a scan may give a job twice
        if len(ranks) == 2 * count:
            ranks = {kept: ranks[kept] for kept in heapq.nlargest(count, ranks, ranks.__getitem__)}
            request["floor"] = min(ranks.values())
    return iter(heapq.nlargest(count, ranks, ranks.__getitem__))
