"""Streams on Redis. The logic is in ``lua/``."""

from __future__ import annotations

import json
import os
import threading
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any
from uuid import uuid4

from ...jobs.redis.store import RedisSteps
from ...jobs.replies import Stepped
from ...storage.scripts import Scripts
from ..record import DEFAULT_STREAM, DEFAULTS

_LUA = Scripts(Path(__file__).parent / "lua")


class _Writer(threading.local):
    """Numbers a thread's appends, so that one which is sent again after a lost reply is known for a repeat."""

    process = 0

    def next(self) -> tuple[str, str]:
        if self.process != os.getpid():
            self.process, self._name, self._serial = os.getpid(), uuid4().hex[:20], 0
        self._serial += 1
        return self._name, str(self._serial)


_writer = _Writer()


class RedisStreams(RedisSteps):
    def _on(self, script: str, stream: str, **request: Any) -> Any:
        return self._store.run(_LUA[script], stream=stream, defaults=DEFAULTS.get(stream), **request)

    def define(self, stream: str, limits: Mapping[str, Any], schemas: Mapping[str, Any], version: str) -> Any:
        return self._on("define", stream, limits=limits, schemas=schemas, version=version)

    def append(self, stream: str, version: str, entries: Sequence[str], delay: int | None) -> Any:
        writer, serial = _writer.next()
        events = {"entries": entries, "delay": delay}
        return self._store.run(_LUA.append, stream=stream, version=version, writer=writer, serial=serial, **events)

    def emit(
        self, version: str, entries: Sequence[str], delay: int | None, correlation_id: str | None, claim: str | None
    ) -> Stepped[Any]:
        writer, serial = _writer.next()
        stream = {"stream": DEFAULT_STREAM, "defaults": DEFAULTS[DEFAULT_STREAM], "version": version}
        events = {"entries": entries, "delay": delay, "correlation_id": correlation_id}
        reply = self._reply(_LUA.emit, writer=writer, serial=serial, claim=claim, **stream, **events)
        return Stepped(json.loads(reply.result), reply.outgoing)

    def read(self, stream: str, start: int, count: int) -> Any:
        return self._on("read", stream, start=start, count=count)

    def describe(self, stream: str, group: str | None = None) -> Any:
        return self._on("describe", stream, group=group)

    def compact(self, stream: str, before: int | None, force: bool) -> Any:
        return self._on("compact", stream, before=before, force=force)

    def sweep(self, stale: int) -> Any:
        return self._store.run(_LUA.sweep, stale=stale)

    def names(self) -> Iterator[str]:
        client, cursor = self._store.client, None
        while cursor != 0:
            cursor, page = self._store.attempt(partial(client.hscan, self._store.prefix + "streams", cursor or 0))
            yield from (client.get_encoder().decode(name, force=True) for name in page)

    def take(
        self, stream: str, group: str, count: int, setup: Mapping[str, Any] | None, lease: int | None, quiet: bool
    ) -> Any:
        return self._on("take", stream, group=group, count=count, setup=setup, lease=lease, quiet=quiet or None)

    def settle(
        self,
        stream: str,
        group: str,
        action: str,
        spans: list[list[int]],
        delay: int | None,
        reason: str | None,
    ) -> int:
        return int(self._on("settle", stream, group=group, action=action, spans=spans, delay=delay, reason=reason))

    def dispatch(self, stream: str, group: str, jobs: Sequence[Mapping[str, Any]], claim: str | None) -> Stepped[Any]:
        return self._reply(_LUA.dispatch, stream=stream, group=group, jobs=jobs, claim=claim)

    def poll(self, subscriptions: Sequence[Mapping[str, Any]]) -> list[int]:
        wanted = [{**each, "defaults": DEFAULTS.get(each["stream"], {})} for each in subscriptions]
        return list(self._store.run(_LUA.poll, subscriptions=wanted))

    def dead(self, stream: str, group: str, start: int) -> Any:
        return self._on("dead", stream, group=group, start=start)

    def revive(self, stream: str, group: str, offsets: Sequence[int], discard: bool) -> int:
        return int(self._on("revive", stream, group=group, offsets=offsets, discard=discard))

    def rewind(self, stream: str, group: str, to: int) -> Any:
        return self._on("rewind", stream, group=group, to=to)

    def delete_group(self, stream: str, group: str) -> bool:
        return bool(self._on("delete_group", stream, group=group))
