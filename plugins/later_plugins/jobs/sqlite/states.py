"""The job's states: scheduled -> waiting -> queued -> running -> succeeded | failed | cancelled | expired."""

from __future__ import annotations

import json
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar

from ...core.durations import DAY, HOUR
from ...core.messages import ENDED
from ...storage.sqlite import Step
from ..plugins import plugins
from ..record import HERE, NEVER, Draft, Job, Verdict, earliest
from .hooks import Gate, Owner
from .outbox import Outbox
from .records import SQL, Records, Row, sparse_job, timer_of, to_json

T = TypeVar("T")

_BRIEF = HOUR
_ASTRAY = 30 * DAY
MOST_LOSSES = 5
_NOBODY = Owner()
_HERE = str(HERE)


def failure_json(kind: str, message: str) -> str:
    return to_json({"type": kind, "message": message})


def answers_to(job: Job, attempt: int, token: str, state: str) -> bool:
    """Whether a worker's word on an attempt counts. A host can also end a job that it never started."""
    if job.state == "running":
        return job.token == token
    return job.state == "queued" and job.attempt == attempt and state in ENDED


class Jobs(Records):
    """The jobs of one step."""

    gate: Gate
    owners: dict[str, Owner]
    tickers: list[Callable[[int], int]]
    parts: dict[type, Any]
    """What each plugin added to this step, by its class."""

    def __init__(self, step: Step, claim: str | None, pump: bool) -> None:
        super().__init__(step, pump)
        self.outbox = Outbox(self, claim)

    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any:
            """The plugins join at first need, so a job with no room and no owner pays for none of them."""
            if name not in Jobs.__annotations__ or "parts" in vars(self):
                raise AttributeError(name)
            self.owners, self.tickers, self.parts = {}, [], {}
            for plugin in plugins():
                if plugin.sqlite:
                    part = plugin.sqlite(self)
                    self.parts[type(part)] = part
            return getattr(self, name)

    def part(self, kind: type[T]) -> T:
        found: T = self.parts[kind]
        return found

    def owner_of(self, job: Job) -> Owner:
        return self.owners.get(job.owner["kind"], _NOBODY) if job.owner else _NOBODY

    def enqueue(self, job: Job, detail: str | None = None, in_hand: bool = False) -> None:
        self.move(job, "queued", detail)
        if job.permit:
            job.expires = self.now + self.lease
        if not in_hand:
            self.outbox.add(job)
        elif job.route != _HERE:
            self.outbox.watch(job)

    def finish(
        self, job: Job, state: str, value: str | None = None, failure: str | None = None, seen: bool = False
    ) -> None:
        """End a job, and tell its owner in the same step. ``seen`` means that the host knows already."""
        row = self.rows[job.id]
        published = job.state == "queued" and row.sent is not None
        held = job.state != "running" and not published
        if job.needs:
            self.gate.leave(job, state if job.state == "running" else None)
        self.move(job, state)
        if job.route == _HERE:
            self.delete(job)
            return

        keep = self.retention
        if state == "succeeded" and job.brief and job.copies is None:
            keep = min(keep, _BRIEF)
        elif state == "failed" and job.pulled:  # no host keeps a list of these
            keep = self.dead_retention
        job.astray = published and not seen  # its message is still on the way, and only this record can stop it
        job.expires = self.now + (max(keep, _ASTRAY) if job.astray else keep)
        row.value, row.failure = value, failure
        if held and job.adopted and not seen and not job.pulled:
            job.notice = True
            self.outbox.add(job)
        self.owner_of(job).ended(job, value, failure)
        if state == "succeeded" and not failure:
            row.payload = row.first = None
        self.step.ring(f"job:{job.id}")

    def cancel(self, job: Job) -> bool:
        if job.state != "running" and job.state not in ENDED:
            self.finish(job, "cancelled")
        return job.state == "cancelled"

    def expire_if_late(self, job: Job) -> bool:
        if job.deadline is None or self.now < job.deadline:
            return False
        self.finish(job, "expired", failure=failure_json("Expired", "the job did not start before its deadline"))
        return True

    def proceed(self, job: Job, in_hand: bool = False, detail: str | None = None) -> None:
        """Take a job as far as it can go now. One that is ``in_hand`` has reached a worker."""
        if job.state and not self.owner_of(job).allows(job):
            self.finish(job, "cancelled")
        elif job.due and job.due > self.now:
            self.move(job, "scheduled", detail)
        elif not self.expire_if_late(job):
            if not job.needs or self.gate.admit(job, in_hand):
                self.enqueue(job, detail, in_hand)
            else:
                self.move(job, "waiting", detail)

    def create(self, draft: Draft) -> Job:
        """Make a record from a draft, in place of an ended one with the same id."""
        if old := self.get(draft["id"]):
            self.delete(old)
        fields = dict(draft)
        payload, rooms = fields.pop("payload", None), fields.pop("rooms", None)
        delay, lifetime = fields.pop("delay", None), fields.pop("lifetime", None)
        job = sparse_job(fields)
        job.created, job.order = self.now, self.next_number()
        job.needs = job.needs and [dict(need) for need in job.needs]  # the gate writes in them
        if job.due is None and delay is not None:
            job.due = self.now + delay
        if lifetime is not None:
            job.deadline = earliest(job.deadline, (self.now if job.due is None else job.due) + lifetime)
        self.rows[job.id] = Row(payload=payload)
        if rooms:
            self.gate.declare(rooms, by_worker=False)
        self.save(job)
        return job

    def launch(self, draft: Draft) -> Job:
        job = self.create(draft)
        self.proceed(job)
        return job

    def reopen(self, job: Job) -> None:
        """Take an ended job back. Its owner may refuse, and then it runs on its own."""
        if not self.owner_of(job).reopen(job):
            job.owner = None
        row = self.rows[job.id]
        row.value = row.failure = job.deadline = job.postponed = None
        job.notice, job.astray, job.losses = False, False, 0

    def redraft(self, job: Job) -> Draft:
        """What it takes to run an ended job again from its first message, even after its record has gone."""
        row = self.rows[job.id]
        latest = {"task": job.task, "route": job.route, "payload": row.payload, "needs": job.needs, "shape": job.shape}
        kept = ("id", "priority", "redelivers", "tags", "key", "owner", "brief", "keeps_result")
        draft: Draft = json.loads(row.first) if row.first else latest
        return draft | {name: getattr(job, name) for name in kept} | {"attempt": job.attempt + 1, "rerun": True}

    def rerun(self, draft: Draft) -> None:
        history = self.rows[draft["id"]].history if self.get(draft["id"]) else ""
        newest = self.step.value(SQL.key_holder, (draft.get("key"),))
        job = self.create(draft)
        self.rows[job.id].history = history
        if newest == job.id:
            self.step.execute(SQL.take_key, (job.key, job.id))
        self.proceed(job, detail="rerun")

    def start(self, job: Job, token: str) -> Verdict:
        """Commit the start of an attempt."""
        if job.state == "running" and job.token == token:
            self.gate.undo(job)
        elif job.state != "queued" or job.retrying:
            if job.astray:
                job.astray, job.expires = False, self.now + self.retention
                self.save(job)
            return Verdict("drop", job.state)
        elif self.expire_if_late(job) or (not self.owner_of(job).allows(job) and self.cancel(job)):
            return self.start(job, token)
        job.adopted, job.rerun = True, False
        passed, refusal = self.gate.start(job) if job.needs else (True, None)
        if not passed:
            self.move(job, "waiting", "sent back")
            return Verdict("park", job.state)
        if job.state != "running":
            self.move(job, "running")
        job.token, job.lease, job.expires = token, self.lease, self.now + self.lease
        self.save(job)
        return Verdict("run", job.state, refusal, job.owner, job.keeps_result, job.needs)

    def tick(self, budget: int) -> int:
        """Do a bounded share of whatever is due, and return when there is more."""
        self.flush()
        ticked = self.step.get("ticked") or 0
        if self.now - ticked > self.lease / 2:
            self.step.set("resumed", self.now)
        if self.now - ticked > self.lease / 8:  # seldom, since a write costs an idle pump an fsync
            self.step.set("ticked", self.now)

        for job in sorted(self.all(SQL.due, self.now, budget), key=lambda job: (job.due or 0, job.order)):
            if job.state in ENDED or timer_of(job) > self.now:
                continue  # an earlier job's step has moved it on
            if job.state == "running":
                self._lapse(job)
            elif not self.expire_if_late(job):
                (self.proceed if job.state == "scheduled" else self.gate.review)(job)

        for job in self.all(SQL.unconfirmed, self.now, budget):
            self.rows[job.id].claimed = None
            self.save(job)
            if self.outbox.wants(job):
                job.copies = job.copies or 0
                self.outbox.add(job)

        trash = self.step.column(SQL.trash, (self.now, budget))
        for job_id in trash:
            self.get(job_id)  # which deletes it

        times = [self.now if len(trash) == budget else NEVER, *(ticker(budget) for ticker in self.tickers)]
        self.flush()
        return int(min(*times, self.step.value(SQL.next_time) or NEVER))

    def _lapse(self, job: Job) -> None:
        # After an outage, or a freeze of every worker, the living get half a lease to show themselves.
        grace = (self.step.get("resumed") or 0) + job.lease // 2
        if self.now < grace:
            job.expires = grace
            self.save(job)
        else:
            self.lose(job)

    def lose(self, job: Job) -> None:
        """Its worker is gone."""
        job.losses += 1
        if job.redelivers and job.losses < MOST_LOSSES:
            self.gate.leave(job)
            job.copies = job.copies or 0
            self.proceed(job, detail="its worker was lost")
        else:
            times = f", {job.losses} times" if job.losses > 1 else ""
            self.finish(job, "failed", failure=failure_json("Lost", f"its worker died or stalled while it ran{times}"))
