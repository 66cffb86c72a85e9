"""``JobStore`` on SQLite: each method runs one step of the engine in a transaction."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from ...core.messages import Ticket
from ..attempts import Completion, Verdict
from ..engine import arrival, attempts, rescheduling, steps, taking
from ..record import Draft, Keep, Stored
from ..replies import Rooms, Stepped, take_in_steps
from ..takings import TakeRequest, TakeResult, Worker
from .steps import SqliteSteps
from .tables import SCHEMA, SqlWorkerTable


class SqliteJobs(SqliteSteps):
    def submit(self, draft: Draft, *, keep: Keep = False, claim: str | None = None) -> Stepped[dict[str, Any]]:
        return self._run_claiming(claim, steps.submit, draft, keep)

    def reschedule(self, job_id: str, times: Mapping[str, int], *, claim: str | None = None) -> Stepped[str]:
        return self._run_claiming(claim, rescheduling.reschedule, job_id, times)

    def end(
        self, job_id: str, state: str, failure: str | None = None, *, seen: bool = False, claim: str | None = None
    ) -> Stepped[bool]:
        return self._run_claiming(claim, steps.end, job_id, state, failure, seen)

    def rerun(self, job_id: str, *, claim: str | None = None) -> Stepped[bool]:
        return self._run_claiming(claim, steps.rerun, job_id)

    def read(self, job_id: str | None = None, *, key: str | None = None) -> Stored | None:
        return self._look(steps.read, job_id, key)

    def scan(self, *, payloads: bool = False) -> Iterator[Stored]:
        cursor: int | None = 0
        while cursor is not None:
            found, cursor = self._look(steps.scan, cursor, payloads)
            yield from found

    def workers(self) -> list[Worker]:
        return self._in_transaction(lambda step: SqlWorkerTable(step).live(step.now), SCHEMA, write=False)

    def arrive(self, draft: Draft, *, ticketed: bool, redelivered: bool, slot_is_free: bool) -> Verdict:
        return self._run(arrival.arrive, draft, ticketed, redelivered, slot_is_free)

    def start(
        self, ticket: Ticket, token: str, placement: Mapping[str, Any] | None = None, *, again: bool = False
    ) -> Verdict:
        return self._run(arrival.start, ticket, token, placement, again)

    def take(self, request: TakeRequest, completions: Sequence[Completion] = ()) -> TakeResult:
        return take_in_steps(self._take, request, completions)

    def _take(self, request: TakeRequest, completions: Sequence[Completion]) -> tuple[TakeResult, int]:
        return self._run(taking.take, self._id, request, completions)

    def finish(self, completion: Completion, *, claim: str | None = None) -> Stepped[bool]:
        return self._run_claiming(claim, attempts.complete, completion)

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
        return self._run(attempts.postpone, job_id, token, delay, rooms, most_times, most_wait, guessed)

    def renew(self, held: Sequence[tuple[str, str]]) -> None:
        self._run(steps.renew, held)

    def held(self, token: str) -> str | None:
        return self._run(steps.held, token)

    def abandoned(self, broker: str) -> bool:
        return self._run(steps.abandoned, broker)

    def beat(self, worker: Worker, rooms: Rooms, *, leaving: bool = False) -> None:
        self._run(steps.beat, worker, rooms, leaving)

    def tick(self, broker: str, *, budget: int, sleep: int) -> Stepped[int]:
        return self._transact(lambda jobs: self._reply(jobs, steps.tick(jobs, broker, budget)), broker, pump=True)

    def confirm(self, *, kept: Sequence[Ticket] = (), refused: Sequence[Ticket] = ()) -> None:
        self._run(steps.confirm, kept, refused)

    def unserved(self, broker: str) -> list[str]:
        return self._run(taking.unserved, broker)
