"""Runs and journals on Redis. The logic is in ``lua/``."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from ...core.records import load
from ...jobs.redis.store import RedisSteps
from ...jobs.replies import Stepped
from ...storage.scripts import Scripts
from ..record import RunRecord

_LUA = Scripts(Path(__file__).parent / "lua")


class RedisWorkflows(RedisSteps):
    def start(self, run: RunRecord, parts: Mapping[str, str], *, claim: str | None) -> Stepped[dict[str, Any]]:
        record = {name: value for name, value in vars(run).items() if value is not None}
        return self._reply(_LUA.start, run=record, parts=parts, claim=claim)

    def change(self, run_id: str, action: str | None, *, claim: str | None) -> Stepped[dict[str, Any] | None]:
        return self._reply(_LUA.change, id=run_id, action=action, claim=claim)

    def read(self, run_id: str, names: Sequence[str], *, most: int) -> tuple[RunRecord, list[str]] | None:
        found = self._run(_LUA.read, id=run_id, names=names, most=most)
        return (load(RunRecord, found["record"]), list(found["parts"])) if found else None

    def scan(self) -> Iterator[RunRecord]:
        for ids in self._pages("runs"):
            yield from (load(RunRecord, found) for found in self._run(_LUA.records, ids=ids))

    def journal(self, key: str, name: str, value: str | None, *, about: str, keep: int) -> str | None:
        found: dict[str, str] = self._store.run(_LUA.journal, key=key, name=name, value=value, about=about, keep=keep)
        return found["value"] if found else None
