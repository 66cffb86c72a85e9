"""The steps of ``BatchStore`` on SQLite. Each has its twin, with its guarantee, in ``batches/redis/lua``."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from ...core import resultjson
from ...jobs.sql.steps import SqliteSteps
from ...jobs.store import Reply
from ..engine.batches import SQL, Batches
from ..record import BatchRecord, Member

_MOST_DEPTH = 32
_PAGE = 1_000
_PAGE_BYTES = 4 * 1024 * 1024


class SqliteBatches(SqliteSteps):
    def open(
        self, batch: Mapping[str, Any], options: Mapping[str, int], callbacks: Mapping[str, str], opener: str | None
    ) -> str | None:
        with self._step() as jobs:
            batches = jobs.part(Batches)
            member = jobs.get(opener) if opener else None
            parent = batches.of(member) if member else None
            record = batches.get(batch["id"])
            if record is None:
                record = BatchRecord(**batch, created=jobs.now)
                if parent:
                    if parent.depth >= _MOST_DEPTH:
                        return "depth"
                    if jobs.step.value(SQL.member, (parent.uid, record.name)):
                        return "taken"
                    batches.reopen(parent, changes=True)
                    jobs.step.execute(SQL.add_member, (parent.uid, parent.total, record.name, None, record.id))
                    parent.total += 1
                    record.parent = {"id": parent.id, "uid": parent.uid}
                    record.depth, record.stopped = parent.depth + 1, parent.stopped
            is_child = parent is not None and batches.parent_of(record) is parent
            if record.stopped and not (is_child and parent and parent.stopped):
                return "stopped"
            if member and is_child:
                others = filter(None, map(batches.get, member.opened or ()))
                member.opened = [record.id, *(other.id for other in others if other.open and other is not record)]
                jobs.save(member)
            vars(record).update(options)
            jobs.step.executemany(SQL.set_callback, [(record.uid, *callback) for callback in callbacks.items()])
            batches.hold_open(record)
            return "child" if is_child else None

    def add(
        self, batch_id: str, members: Sequence[Member], *, filling: bool, claim: str | None
    ) -> Reply[dict[str, Any] | None]:
        with self._step(claim) as jobs:
            batches = jobs.part(Batches)
            if (batch := batches.get(batch_id)) is None:
                return self._reply(jobs, None)
            if filling and not batch.stopped:
                batches.hold_open(batch)
            ids, launches = [], []
            jobs.outbox.drafted = {draft["id"] for _, draft in members}
            for key, draft in members:
                known = jobs.step.value(SQL.member, (batch.uid, key or draft["id"]))
                clashes = key and known == key and not jobs.step.value(SQL.child, (batch.uid, key))
                ids.append("" if clashes else known or draft["id"])
                if not known:
                    jobs.step.execute(SQL.add_member, (batch.uid, batch.total, key or draft["id"], draft["id"], None))
                    batch.total += 1  # all are counted first, since one may end as it is launched
                    launches.append(draft | {"owner": {"kind": "member", "id": batch.id, "uid": batch.uid, "key": key}})
            if launches and not batch.stopped:
                batches.reopen(batch, changes=True)
            for job in map(jobs.create, launches):
                if batch.stopped:
                    jobs.finish(job, "cancelled")
                else:
                    jobs.proceed(job)
            return self._reply(jobs, {"ids": ids, "workers": jobs.outbox.workers(members[-1].draft["route"])})

    def change(
        self, batch_id: str, action: str | None, *, aborted: str | None = None, claim: str | None = None
    ) -> Reply[dict[str, Any]]:
        with self._step(claim) as jobs:
            batches, count = jobs.part(Batches), 0
            batch = batches.get(batch_id)
            if batch and action == "close":
                batches.close(batch, aborted)
            elif batch and action == "cancel":
                batches.stop(batch)
                batches.settle(batch)
            elif batch and action == "retry":
                count = batches.retry(batch)
            elif batch and action == "clear":
                parent = None if batch.counted else batches.parent_of(batch)
                batches.delete(batch)
                if parent:
                    batches.count(parent, batch.name, "cancelled")
                jobs.step.notify(f"batch:{batch.id}")
            return self._reply(jobs, {"found": batch is not None, "count": count, "more": batches.work() <= jobs.now})

    def status(self, batch_id: str) -> BatchRecord | None:
        with self._step() as jobs:
            return jobs.part(Batches).get(batch_id)

    def read(self, batch_id: str, part: str, start: int) -> dict[str, Any] | None:
        with self._step() as jobs:
            batches = jobs.part(Batches)
            if (batch := batches.get(batch_id)) is None:
                return None
            if batch.done and not batch.read and part == "results":
                failed = batch.failed or batch.aborted or batch.failed_callbacks
                batch.read, batch.expires = True, max(jobs.now + batch.keep, batch.expires if failed else 0)
                batches.save(batch)
            if not (batch.succeeded if part == "results" else batch.failed):
                return {"values": {}, "next": None}
            stop = start + max(min(_PAGE, _PAGE_BYTES // (batch.largest or 1)), 1)
            pairs = jobs.step.value(SQL.results, {"part": part, "uid": batch.uid, "start": start, "stop": stop})
        return {"values": resultjson.decode(f"{{{pairs or ''}}}"), "next": stop if stop < batch.total else None}

    def scan(self) -> Iterator[BatchRecord]:
        ids = [""]
        while ids:
            with self._step() as jobs:
                ids = jobs.step.column(SQL.page, (ids[-1],))
                found = list(filter(None, map(jobs.part(Batches).get, ids)))
            yield from found
