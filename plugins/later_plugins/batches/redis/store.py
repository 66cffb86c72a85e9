"""Batches on Redis. The logic is in ``lua/``."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from ...core import resultjson
from ...core.records import load
from ...jobs.redis.store import RedisSteps
from ...jobs.replies import Stepped
from ...storage.scripts import Scripts
from ..record import BatchRecord, Member

_LUA = Scripts(Path(__file__).parent / "lua")


class RedisBatches(RedisSteps):
    def open(
        self, batch: Mapping[str, Any], options: Mapping[str, int], callbacks: Mapping[str, str], opener: str | None
    ) -> str | None:
        reply = self._run(_LUA.open, batch=batch, options=options, callbacks=callbacks, opener=opener)
        return reply["opened"] if reply else None

    def add(
        self, batch_id: str, members: Sequence[Member], *, filling: bool, claim: str | None
    ) -> Stepped[dict[str, Any] | None]:
        listed = [{"key": key, "draft": draft} if key else {"draft": draft} for key, draft in members]
        drafts = [member.draft for member in members]
        return self._reply(_LUA.add, drafts, id=batch_id, members=listed, filling=filling, claim=claim)

    def change(
        self, batch_id: str, action: str | None, *, aborted: str | None = None, claim: str | None = None
    ) -> Stepped[dict[str, Any]]:
        return self._reply(_LUA.change, id=batch_id, action=action, aborted=aborted, claim=claim)

    def status(self, batch_id: str) -> BatchRecord | None:
        return next(self._records([batch_id]), None)

    def read(self, batch_id: str, part: str, start: int, *, peek: bool = False) -> dict[str, Any] | None:
        page: dict[str, Any] | None = self._run(_LUA.read, id=batch_id, part=part, start=start, peek=peek)
        return page and page | {"values": resultjson.decode(page["values"])}

    def scan(self) -> Iterator[BatchRecord]:
        for ids in self._pages("batches"):
            yield from self._records(ids)

    def _records(self, ids: list[str]) -> Iterator[BatchRecord]:
        return (load(BatchRecord, found) for found in self._run(_LUA.status, ids=ids) if found)
