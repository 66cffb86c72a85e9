"""The upgrade on Redis. The steps are in ``lua/``."""

from __future__ import annotations

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ..core.settings import settings
from ..jobs.redis.queries import RedisJobQueries
from ..jobs.redis.store import RedisSteps
from ..storage.redis import FORMAT
from ..storage.scripts import Script, Scripts
from . import records
from .pages import NEAREST, PAGE, PAGE_BYTES, Names, Page

_LUA = Scripts(Path(__file__).parent / "lua")
_DRAFT_HASHES = {
    "batches": [("batch:{}", "on_*"), ("batch:{}:reruns", "*")],
    "runs": [("run:{}", "draft:*")],
    "schedules": [("schedule:{}", "draft")],
}
"""For each index of owners: the hashes of one owner, and which of their fields are drafts."""


class RedisUpgrade(RedisSteps):
    def begin(self) -> dict[str, str]:
        return dict(self._store.run_in_any_format(_LUA.begin, format=FORMAT, nearest=NEAREST))

    def move(self) -> set[str] | None:
        page = self._store.run_in_any_format(_LUA.page, format=FORMAT, count=PAGE, bytes=PAGE_BYTES)
        if page is None:
            return None
        limits = [old | {"new": _compact(records.limit(old["record"]))} for old in page["limits"]]
        jobs, brokers = [], set()
        for old in page["jobs"]:
            move = {"id": old["id"], "old": old.pop("stored", None)}
            if "record" in old and records.is_old(json.loads(old["record"])):
                scores = {name: int(float(old[name])) for name in ("outbox", "sent") if name in old}
                new = records.job(records.OldJob(**old | scores))
                move |= vars(new) | {"record": _compact(new.record)}
                brokers.add(new.record["route"].partition("|")[0])
            jobs.append({name: value for name, value in move.items() if value is not None})
        self._store.run_in_any_format(_LUA.move, format=FORMAT, lease=settings().lease, limits=limits, jobs=jobs)
        return brokers

    def draft_pages(self) -> Iterator[Page]:
        for index, kinds in _DRAFT_HASHES.items():
            for owners in self._pages(index):
                hashes = [(key.format(owner), fields) for owner in owners for key, fields in kinds]
                yield from self._steps(_LUA.drafts, hashes)

    def job_pages(self) -> Iterator[Page]:
        for ids in RedisJobQueries(self._store).all_ids():
            yield from self._steps(_LUA.rename, ids)

    def is_settled(self, broker: str) -> bool:
        return bool(self._store.run(_LUA.settle, broker=broker)["settled"])

    def settle(self, broker: str, names: Names) -> None:
        self._store.run(_LUA.settle, broker=broker, names=dict(names))

    def _steps(self, script: Script, items: list[Any]) -> Iterator[Page]:
        """The script says how many of the items it has ``done``, and its ``cursor`` in the next."""
        reply: dict[str, Any] = {}
        cursor = "0"

        def page(names: Names) -> set[str]:
            nonlocal reply
            reply = self._run(script, items=items, cursor=cursor, names=dict(names), count=PAGE, bytes=PAGE_BYTES)
            return set(reply["brokers"])

        while items:
            yield page
            items, cursor = items[reply["done"] :], reply.get("cursor", "0")


def _compact(record: dict[str, Any]) -> str:
    return json.dumps(record, separators=(",", ":"))
