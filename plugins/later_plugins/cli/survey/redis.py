"""The survey of a Redis store. No step reads more than about a thousand records."""

from __future__ import annotations

import heapq
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import asdict
from itertools import islice
from pathlib import Path
from typing import Any

from ...batches.record import BatchRecord
from ...core.messages import ENDED
from ...core.records import load
from ...jobs.record import Job, Stored
from ...storage.redis import RedisStore
from ...storage.scripts import Scripts
from .base import Backlog, Filter, Order, Standing, Totals, lane_of

_LUA = Scripts(Path(__file__).parent / "lua")
_UNFINISHED, _ENDED = "jobs:timers", "jobs:ended"


class StoreSurvey:
    def __init__(self, store: RedisStore) -> None:
        self._store = store

    def find(self, where: Filter, order: Order, count: int | None) -> Iterator[Stored]:
        indexes = {_ENDED if state in ENDED else _UNFINISHED for state in where.states} or {_UNFINISHED, _ENDED}
        request = {name: value for name, value in asdict(where).items() if value} | {"order": order}
        # A job that ends meanwhile moves from the first index to the second, so it is not missed.
        found = (match for index in sorted(indexes, reverse=True) for match in self._walk("find", index, request))
        ids = (match[-1] for match in found) if count is None else _latest(found, count, request)
        while chunk := list(islice(ids, 100)):
            yield from map(Stored.load, self._store.run(_LUA["read"], ids=chunk))

    def totals(self, due_by: int) -> Totals:
        return Totals(**self._store.run(_LUA["totals"], due_by=due_by))

    def upcoming(self, count: int) -> list[Job]:
        return [Job.load(record["id"], record) for record in self._store.run(_LUA["upcoming"], count=count)]

    def batches(self, count: int) -> list[BatchRecord]:
        return [load(BatchRecord, record) for record in self._store.run(_LUA["batches"], count=count)]

    def backlog(self) -> Backlog:
        parked: Counter[str] = Counter()
        for route, count in self._walk("parked", "lines"):
            parked[route] += count
        return Backlog(parked, self._sizes("unpublished:"), self._sizes("published:") + self._sizes("offered:"))

    def standing(self, job: Job) -> Standing | None:
        found = self._store.run(_LUA["standing"], id=job.id, lane=lane_of(job))
        return Standing(**found) if found else None

    def _walk(self, script: str, index: str, request: Mapping[str, object] | None = None) -> Iterator[Any]:
        """Each page is asked for with what ``request`` holds by then."""
        cursor = None
        while cursor != "0":
            cursor, found = self._store.run(_LUA[script], index=index, cursor=cursor or "0", **(request or {}))
            yield from found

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
