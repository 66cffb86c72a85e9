"""Jobs on Redis. The logic is in ``lua/``."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..core.messages import Outgoing, Ticket
from ..core.settings import settings
from ..storage.scripts import Script
from .plugins import JobScripts
from .record import Draft, Stored, Success, Verdict, Worker, outgoing_of
from .store import Reply, Rooms

if TYPE_CHECKING:
    from ..storage.redis import RedisStore

_LUA = JobScripts(Path(__file__).parent / "lua")


class RedisSteps:
    """The base of every feature whose scripts move jobs."""

    def __init__(self, store: RedisStore) -> None:
        self._store = store

    def _run(self, script: Script, /, **request: Any) -> Any:
        now = settings()
        return self._store.run(
            script, lease=now.lease, retention=now.retention, dead_retention=now.dead_retention, **request
        )

    def _reply(self, script: Script, drafts: Iterable[Draft] = (), /, **request: Any) -> Reply[Any]:
        """``drafts`` give the payloads that the script does not send back."""
        reply = self._run(script, **request)
        if reply["outgoing"] and reply.get("store") != self._store.id:
            self._store.identify()  # it was wiped since this process met it, and workers would refuse the old id
        payloads = {draft["id"]: draft["payload"] for draft in drafts}
        for job in reply["outgoing"]:
            job.setdefault("payload", payloads.get(job["id"]))
        return Reply(reply.get("result"), [outgoing_of(self._store.id, job) for job in reply["outgoing"]])

    def _pages(self, index: str) -> Iterator[list[str]]:
        """The members of a sorted set, a few at a time."""
        client, cursor = self._store.client, None
        decode = client.get_encoder().decode
        while cursor != 0:
            cursor, page = self._store.attempt(
                partial(client.zscan, self._store.prefix + index, cursor or 0, count=200)
            )
            yield [decode(member, force=True) for member, _ in page]


class RedisJobs(RedisSteps):
    def submit(self, draft: Draft, *, keep: bool = False, claim: str | None = None) -> Reply[dict[str, Any]]:
        return self._reply(_LUA.submit, draft=draft, keep=keep, claim=claim)

    def end(
        self, job_id: str, state: str, failure: str | None = None, *, seen: bool = False, claim: str | None = None
    ) -> Reply[bool]:
        return self._reply(_LUA.end, id=job_id, state=state, failure=failure, seen=seen, claim=claim)

    def rerun(self, job_id: str, *, claim: str | None = None) -> Reply[bool]:
        return self._reply(_LUA.rerun, id=job_id, claim=claim)

    def read(self, job_id: str | None = None, *, key: str | None = None) -> Stored | None:
        found = self._run(_LUA.read, ids=None if job_id is None else [job_id], key=key)
        return Stored.load(found[0]) if found else None

    def scan(self, *, payloads: bool = False) -> Iterator[Stored]:
        for index in ("timers", "trash"):
            for ids in self._pages(index):
                yield from map(Stored.load, self._run(_LUA.read, ids=ids, payloads=payloads))

    def workers(self) -> list[Worker]:
        return [Worker(**{**found, "routes": list(found["routes"])}) for found in self._run(_LUA.workers)]

    def arrive(self, draft: Draft, *, ticketed: bool, redelivered: bool) -> Verdict:
        return Verdict(**self._run(_LUA.arrive, draft=draft, ticketed=ticketed, redelivered=redelivered))

    def start(self, ticket: Ticket, token: str, rooms: Rooms | None, after: Success | None = None) -> Verdict:
        reply = self._run(_LUA.start, id=ticket.id, attempt=ticket.attempt, token=token, rooms=rooms, after=after)
        return Verdict(**reply)

    def finish(
        self,
        ticket: Ticket,
        token: str,
        state: str,
        *,
        value: str | None = None,
        failure: str | None = None,
        detail: str | None = None,
        resend_in: int | None = None,
        claim: str | None = None,
    ) -> Reply[bool]:
        outcome = {"state": state, "value": value, "failure": failure, "detail": detail, "resend_in": resend_in}
        return self._reply(_LUA.finish, id=ticket.id, attempt=ticket.attempt, token=token, claim=claim, **outcome)

    def postpone(
        self, job_id: str, token: str, delay: int, rooms: Sequence[str], *, most_times: int, most_wait: int
    ) -> Verdict:
        caps = {"most_times": most_times, "most_wait": most_wait}
        return Verdict(**self._run(_LUA.postpone, id=job_id, token=token, delay=delay, rooms=rooms, **caps))

    def renew(self, held: Sequence[tuple[str, str]]) -> None:
        self._run(_LUA.renew, held=held)

    def beat(self, worker: Worker, rooms: Rooms, *, leaving: bool = False) -> None:
        self._run(_LUA.beat, worker=asdict(worker), rooms=rooms, leaving=leaving)

    def tick(self, broker: str, *, budget: int, sleep: int) -> Reply[int]:
        return self._reply(_LUA.tick, claim=broker, pump=True, budget=budget, sleep=sleep)

    def confirm(self, ids: Sequence[str], *, retry_in: int | None = None) -> None:
        self._run(_LUA.confirm, ids=ids, retry_in=retry_in)

    def overdue(self, route: str, *, budget: int) -> list[Outgoing]:
        return [outgoing_of(self._store.id, job) for job in self._run(_LUA.overdue, route=route, budget=budget)]

    def missing(self, tickets: Sequence[Ticket]) -> None:
        self._run(_LUA.missing, jobs=[(ticket.id, ticket.attempt) for ticket in tickets])
