"""``RepairStore`` on Redis. The logic is in ``lua/``."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from ...jobs.redis.store import RedisSteps
from ...storage.lockstep import read_each
from ...storage.scripts import Scripts
from ..pages import PAGE

_LUA = Scripts(Path(__file__).parent / "lua")
_SHORT = 4
_INDEX_OF_JOBS = re.compile(r"(jobs:(timers|ended)$|(index|lanes|parked|unpublished|published|offered):)")
_COLLECTION = re.compile(
    r"(alerts|batch|batches|chores|counts|history|index|jobs|keys|lanes|limits|lines|offered|parked|presence|progress"
    r"|published|room|room-held|room-keys|rooms|route|routes|run|runs|schedule|schedules|spent|stream"
    r"|streams(?!:receipt)|unpublished|workers|workflow-timers)(:|$)"
)
"""They are named, so that a string which a newer version keeps is never taken for damage."""


class RedisRepairs(RedisSteps):
    def claim(self, turn: int) -> bool:
        return bool(self._store.run(_LUA.claim, turn=turn))

    def release(self) -> None:
        self._store.run(_LUA.claim)

    def overwritten(self, repair: bool) -> Iterator[list[Any]]:
        for keys in self._scan("SCAN", ""):
            keys = list(filter(_COLLECTION.match, keys))
            yield list(self._check("overwritten", repair, keys=keys)) if keys else []

    def strays(self, repair: bool) -> Iterator[list[Any]]:
        for key in ("rooms", "limits:records", "lines", "workers"):
            for names in self._scan("HSCAN", key):
                yield list(self._check("unreadable", repair, key=key, names=names))
        for keys in self._scan("SCAN", ""):
            yield []
            yield from self._entries(list(filter(_INDEX_OF_JOBS.match, keys)), repair)
        for kinds in self._scan("SSCAN", "jobs:kinds"):
            yield list(self._check("kinds", repair, kinds=kinds))

    def _entries(self, keys: list[str], repair: bool) -> Iterator[list[Any]]:
        """There are several short indexes for each key of a room, so those are checked together."""

        def if_short(key: str) -> list[Any] | None:
            cursor, ids = self._store.run(_LUA.scan, command="ZSCAN", key=key, cursor="0", count=_SHORT)
            is_short = cursor == "0" and len(ids) <= _SHORT
            return list(self._check("entries", repair, key=key, ids=list(ids))) if is_short else None

        for key, found in zip(keys, read_each(self._store, if_short, keys), strict=True):
            if found is not None:
                yield found
                continue
            for ids in self._scan("ZSCAN", key):
                yield list(self._check("entries", repair, key=key, ids=ids))

    def key_index(self, repair: bool) -> Iterator[list[Any]]:
        for ids in self._scan("HSCAN", "limits:records"):
            yield list(self._check("keys", repair, ids=ids))
        for keys in self._scan("SCAN", "room-"):
            yield []
            for key in (key for key in keys if key.startswith(("room-keys:", "room-held:"))):
                for ids in self._scan("ZSCAN", key):
                    yield list(self._check("keys", repair, key=key, ids=ids))

    def ids(self, kind: str) -> Iterator[list[str]]:
        if kind == "scope":
            yield from self._scan("HSCAN", "limits:records")
            yield from self._scan("HSCAN", "rooms")
            return
        index = {"batch": "batches", "run": "runs", "schedule": "schedules"}.get(kind)
        seen: set[str] = set()
        for ids in self._scan("ZSCAN", index) if index else ():
            seen.update(ids)
            yield ids
        for start in ("job:", "ended:") if kind == "job" else (f"{kind}:",):
            for keys in self._scan("SCAN", start):
                ids = [key.split(":")[1] if kind == "batch" else key.partition(":")[2] for key in keys]
                yield [one for one in dict.fromkeys(ids) if one not in seen]

    def jobs(self, ids: Sequence[str], repair: bool) -> Mapping[str, Any]:
        return dict(self._check("jobs", repair, ids=ids))

    def bury(self, job_id: str) -> Mapping[str, Any]:
        return dict(self._check("bury", True, id=job_id))

    def counts(self, holders: Mapping[str, list[str]], since: int, lease: int, repair: bool) -> list[Any]:
        return list(self._check("counts", repair, holders=holders, since=since, longest_lease=lease))

    def members(self, batch_id: str, start: int, repair: bool) -> Mapping[str, Any]:
        return dict(self._check("members", repair, id=batch_id, start=start, count=PAGE))

    def lose_members(self, batch_id: str, traceless: int, gone: Sequence[str], repair: bool) -> list[Any]:
        return list(self._check("lose_members", repair, id=batch_id, traceless=traceless, gone=gone))

    def run(self, run_id: str, repair: bool) -> list[Any]:
        return list(self._check("run", repair, id=run_id))

    def schedule(self, schedule_id: str) -> Mapping[str, Any] | None:
        found: dict[str, Any] | None = self._store.run(_LUA.schedule, id=schedule_id)
        return found

    def delete_schedule(self, schedule_id: str, stamp: str) -> None:
        self._store.run(_LUA.schedule, id=schedule_id, delete=stamp)

    def _check(self, name: str, repair: bool, **request: Any) -> Any:
        return self._run(_LUA[name], checking=True, repair=repair, **request)

    def _scan(self, command: str, name: str) -> Iterator[list[str]]:
        """Pages, perhaps empty, of a key's fields or members, or of the keys that begin with ``name``."""
        pattern, cursor = re.sub(r"([\\*?\[\]])", r"\\\1", self._store.prefix + name) + "*", None
        while cursor != "0":
            how = {"command": command, "key": name, "pattern": pattern, "cursor": cursor or "0", "count": PAGE}
            cursor, page = self._store.run(_LUA.scan, **how)
            yield list(page)
