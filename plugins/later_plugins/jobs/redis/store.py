"""Jobs on Redis. The logic is in ``lua/``."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ...core.errors import StoreUnavailable
from ...core.messages import Ticket
from ...core.records import compact, load
from ...core.settings import settings
from ...storage.scripts import Script, Scripts
from ..attempts import Completion, Verdict
from ..constants import NEAREST
from ..record import Draft, Keep, Stored, outgoing_of
from ..replies import Rooms, Stepped, take_in_steps
from ..takings import Taken, TakeRequest, TakeResult, Worker

if TYPE_CHECKING:
    from ...storage.redis import RedisStore

_LUA = Scripts(Path(__file__).parent / "lua")


class RedisSteps:
    """The base of every feature whose scripts move jobs."""

    def __init__(self, store: RedisStore) -> None:
        self._store = store

    def _run(self, script: Script, /, **request: Any) -> Any:
        now = settings()
        return self._store.run(
            script, lease=now.lease, retention=now.retention, dead_retention=now.dead_retention, **request
        )

    def _reply(self, script: Script, drafts: Iterable[Draft] = (), /, **request: Any) -> Stepped[Any]:
        """``drafts`` give the payloads that the script does not send back."""
        reply = self._run(script, **request)
        payloads = {draft["id"]: draft["payload"] for draft in drafts}
        for job in reply["outgoing"]:
            job.setdefault("payload", payloads.get(job["id"]))
        return Stepped(reply.get("result"), [outgoing_of(self._store.id, job) for job in reply["outgoing"]])

    def _pages(self, index: str) -> Iterator[list[str]]:
        """The members of a sorted set, a few at a time."""
        self._store.identify()  # no script checks the format for this
        client, cursor = self._store.client, None
        decode = client.get_encoder().decode
        while cursor != 0:
            cursor, page = self._store.attempt(
                partial(client.zscan, self._store.prefix + index, cursor or 0, count=200)
            )
            yield [decode(member, force=True) for member, _ in page]


class RedisJobs(RedisSteps):
    def submit(self, draft: Draft, *, keep: Keep = False, claim: str | None = None) -> Stepped[dict[str, Any]]:
        return self._reply(_LUA.submit, [draft], draft=draft, keep=keep, claim=claim)

    def reschedule(self, job_id: str, times: Mapping[str, int], *, claim: str | None = None) -> Stepped[str]:
        return self._reply(_LUA.reschedule, id=job_id, times=times, claim=claim)

    def end(
        self, job_id: str, state: str, failure: str | None = None, *, seen: bool = False, claim: str | None = None
    ) -> Stepped[bool]:
        return self._reply(_LUA.end, id=job_id, state=state, failure=failure, seen=seen, claim=claim)

    def rerun(self, job_id: str, *, claim: str | None = None) -> Stepped[bool]:
        return self._reply(_LUA.rerun, id=job_id, claim=claim)

    def read(self, job_id: str | None = None, *, key: str | None = None) -> Stored | None:
        found = self._run(_LUA.read, ids=None if job_id is None else [job_id], key=key)["found"]
        return Stored.load(found[0]) if found else None

    def scan(self, *, payloads: bool = False) -> Iterator[Stored]:
        from .queries import RedisJobQueries

        for ids in RedisJobQueries(self._store).all_ids():
            while ids:
                reply = self._run(_LUA.read, ids=ids, payloads=payloads)
                yield from map(Stored.load, reply["found"])
                ids = ids[len(ids) - reply["left"] :]

    def workers(self) -> list[Worker]:
        return [load(Worker, found | {"routes": list(found["routes"])}) for found in self._run(_LUA.workers)]

    def arrive(self, draft: Draft, *, ticketed: bool, redelivered: bool, slot_is_free: bool) -> Verdict:
        how = {"ticketed": ticketed, "redelivered": redelivered, "slot_is_free": slot_is_free}
        return Verdict(**self._run(_LUA.arrive, draft=draft, **how))

    def start(
        self, ticket: Ticket, token: str, placement: Mapping[str, Any] | None = None, *, again: bool = False
    ) -> Verdict:
        how = {"token": token, "placement": placement, "again": again}
        return Verdict(**self._run(_LUA.start, id=ticket.id, attempt=ticket.attempt, **how))

    def take(self, request: TakeRequest, completions: Sequence[Completion] = ()) -> TakeResult:
        return take_in_steps(self._take, request, completions)

    def _take(self, request: TakeRequest, completions: Sequence[Completion]) -> tuple[TakeResult, int]:
        reply = self._run(_LUA.take, completions=list(map(compact, completions)), **vars(request))
        taken = [
            Taken(outgoing_of(self._store.id, job), job["token"], Verdict(**job["verdict"]))
            if "token" in job
            else Taken(outgoing_of(self._store.id, job))
            for job in reply["taken"]
        ]
        return TakeResult(list(reply["stale"]), taken, reply.get("wait"), reply.get("rooms_first", False)), reply.get(
            "left", 0
        )

    def finish(self, completion: Completion, *, claim: str | None = None) -> Stepped[bool]:
        return self._reply(_LUA.finish, completion=compact(completion), claim=claim)

    def held(self, token: str) -> str | None:
        found: str | None = dict(self._run(_LUA.held, token=token)).get("id")
        return found

    def abandoned(self, broker: str) -> bool:
        return bool(self._run(_LUA.abandoned, broker=broker, budget=NEAREST)["found"])

    def postpone(
        self,
        job_id: str,
        token: str,
        delay: int,
        rooms: Sequence[str],
        *,
        most_times: int,
        most_wait: int,
        guessed: bool = False,
    ) -> Verdict:
        caps = {"most_times": most_times, "most_wait": most_wait}
        return Verdict(
            **self._run(_LUA.postpone, id=job_id, token=token, delay=delay, rooms=rooms, guessed=guessed, **caps)
        )

    def renew(self, held: Sequence[tuple[str, str]]) -> None:
        self._run(_LUA.renew, held=held)

    def beat(self, worker: Worker, rooms: Rooms, *, leaving: bool = False) -> None:
        self._run(_LUA.beat, worker=asdict(worker), rooms=rooms, leaving=leaving)

    def tick(self, broker: str, *, budget: int, sleep: int) -> Stepped[int]:
        reply = self._reply(_LUA.tick, claim=broker, pump=True, budget=budget, sleep=sleep)
        if reply.result < 0:
            raise StoreUnavailable(
                f"the store {self._store.location} has reached its maxmemory, and no job starts until records expire: "
                "raise maxmemory, or cancel jobs"
            )
        return reply

    def purge(self, budget: int) -> bool:
        """Only delete what has expired, and say whether there may be more. It needs no script but the pump's."""
        return bool(self._run(_LUA.tick, purge=True, budget=budget)["result"] == 0)

    def confirm(self, *, kept: Sequence[Ticket] = (), refused: Sequence[Ticket] = ()) -> None:
        named = ([(ticket.id, ticket.attempt) for ticket in tickets] for tickets in (kept, refused))
        self._run(_LUA.confirm, **dict(zip(("kept", "refused"), named, strict=True)))

    def unserved(self, broker: str) -> list[str]:
        return sorted(self._run(_LUA.unserved, broker=broker))
