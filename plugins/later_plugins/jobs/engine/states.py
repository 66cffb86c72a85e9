"""The job's states: scheduled -> waiting or queued -> running -> succeeded | failed | cancelled | expired."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from ...core.messages import ENDED
from ...core.records import to_json
from ..attempts import Verdict
from ..constants import HERE_ROUTE, LONGEST_IN_BROKER, SHORT_RETENTION
from ..record import Draft, Job, earliest
from .alerts import alert_of_ending
from .hooks import Gate, Owner
from .outbox import Outbox
from .records import DRAFT, Records
from .tables import Row, Tables, Transaction

T = TypeVar("T")

_OF_A_MESSAGE = ("task", "route", "needs", "rooms_digest")
_NOBODY = Owner()


def failure_json(kind: str, message: str) -> str:
    return to_json({"type": kind, "message": message})


LOST_RECORD = failure_json("Damaged", "the store lost its record")


class Jobs(Records, ABC):
    """The jobs of one step. Plugins join it as they are needed, so a job pays little for those it does not use."""

    def __init__(self, transaction: Transaction, tables: Tables, claim: str | None, pump: bool) -> None:
        super().__init__(transaction, tables, pump)
        self.outbox = Outbox(self, claim)
        self.owners: dict[str, Owner] = {}
        self.tickers: list[Callable[[int], int]] = []
        self._gate: Gate | None = None
        self._parts: dict[type, Any] = {}
        self._joined, self._joining = 0, False

    @abstractmethod
    def make_part(self, number: int) -> object | None:
        """Make a plugin's part of this step, which may use those made before it. ``None`` after the last."""

    def join_plugins(self, until: Callable[[], object] = lambda: False) -> None:
        """All of them, in order, or as many as it takes."""
        if self._joining:
            return
        self._joining = True
        while not until() and (part := self.make_part(self._joined)) is not None:
            self._parts[type(part)] = part
            self._joined += 1
        self._joining = False

    @property
    def gate(self) -> Gate:
        if self._gate is None:
            self.join_plugins(until=lambda: self._gate)
        assert self._gate
        return self._gate

    @gate.setter
    def gate(self, gate: Gate) -> None:
        self._gate = gate

    def part(self, kind: type[T]) -> T:
        """What a plugin added to this step. Later plugins may add to it, unless it is the gate."""
        self.join_plugins(until=lambda: type(self._gate) is kind)
        found: T = self._parts[kind]
        return found

    def owner_of(self, job: Job) -> Owner:
        if not job.owner:
            return _NOBODY
        if (kind := job.owner["kind"]) not in self.owners:
            self.join_plugins(until=lambda: kind in self.owners)
        return self.owners.get(kind, _NOBODY)

    def release(self, job: Job, outcome: str | None = None) -> None:
        """Free what a job holds in its rooms, whether it waits or runs. Their breakers count an ``outcome``."""
        if job.needs:
            self.gate.leave(job, outcome)

    def finish(
        self, job: Job, state: str, value: str | None = None, failure: str | None = None, seen: bool = False
    ) -> None:
        """End a job, and tell its owner in the same step. ``seen`` means that the host knows already."""
        row, ran = self.rows[job.id], job.state == "running"
        self.release(job, state if ran else None)
        if failure and state == "succeeded" and job.owner:  # its batch or run cannot have its result
            state = "failed"
        self.move(job, state)
        if job.route == HERE_ROUTE:
            self.delete(job)
            return
        if state in ("failed", "expired"):
            alert_of_ending(self, job, ran, seen, failure)
        job.place, job.front, job.set_aside, job.held_by_host, job.published = None, False, False, False, 0
        row.value, row.failure = value, failure
        if not (seen or job.is_local):
            job.unannounced = True
            self.outbox.offer(job)
        self.owner_of(job).ended(job, value, failure)
        self._retain(job)
        self.notify(f"job:{job.id}")

    def _retain(self, job: Job) -> None:
        """Set when an ended record goes, and drop the arguments once nothing can need them."""
        keep = self.dead_retention if job.state == "failed" else self.retention
        if job.state == "succeeded" and job.short_retention:
            keep = min(keep, SHORT_RETENTION)
        awaited = job.unannounced and (job.known_to_host or job.introduced)  # a chord may wait for it
        if job.in_broker or awaited:  # only this record can stop a message that is still on the way
            keep = max(keep, LONGEST_IN_BROKER)
        job.delete_at = self.now + keep
        if not (job.state in ("failed", "expired") or awaited):
            self.drop_payloads(job)
            job.needs = job.rooms_digest = job.turns = None
        self.save(job)

    def announce(self, job: Job) -> None:
        """Note that the host knows of a job's end."""
        job.unannounced, job.list = False, None
        self._retain(job)

    def drop_verdict(self, job: Job) -> Verdict:
        """The verdict on a message that must not run."""
        if job.state in ENDED:
            self._retain(job)
        return Verdict("drop", job.state)

    def leave_broker(self, job: Job) -> None:
        job.in_broker = max(job.in_broker - 1, 0)
        self.save(job)

    def cancel(self, job: Job, replaced: bool = False) -> bool:
        """The host is not told of a job that was ``replaced`` under its key before it had left the store."""
        if job.state != "running" and job.state not in ENDED:
            self.finish(job, "cancelled", seen=replaced and not (job.known_to_host or job.in_broker))
        return job.state == "cancelled"

    def expire_if_late(self, job: Job) -> bool:
        if job.deadline is None or self.now < job.deadline:
            return False
        self.finish(job, "expired", failure=failure_json("Expired", "the job did not start before its deadline"))
        return True

    def end_if_cannot_start(self, job: Job) -> bool:
        """End a job that may no longer start, and return whether it did."""
        return (self._is_forbidden(job) and self.cancel(job)) or self.expire_if_late(job)

    def _is_forbidden(self, job: Job) -> bool:
        if job.state and not self.owner_of(job).allows(job):
            return True
        return bool(job.needs) and self.gate.has_cancelled(job)

    def keep_back(self, job: Job, detail: str | None = None) -> bool:
        """Keep back a job that its owner or its room forbids, or that is not yet due, and return whether it did."""
        if self._is_forbidden(job):
            self.finish(job, "cancelled")
        elif job.due and job.due > self.now:
            self.move(job, "scheduled", detail)
        else:
            return self.expire_if_late(job)
        return True

    def line_up(self, job: Job, detail: str | None = None) -> None:
        """Put a job where workers will come to it."""
        self.move(job, "waiting" if job.needs else "queued", detail)
        if job.needs:
            self.gate.park(job)
        else:
            self.outbox.add(job)

    def proceed(self, job: Job, detail: str | None = None) -> None:
        if not self.keep_back(job, detail):
            self.line_up(job, detail)

    def create(self, draft: Draft) -> Job:
        """Make a record from a draft, in place of an ended one with the same id."""
        if old := self.get(draft["id"]):
            self.delete(old)
        fields = dict(draft)
        payload, rooms = fields.pop("payload", ""), fields.pop("rooms", None)
        delay, lifetime = fields.pop("delay", None), fields.pop("lifetime", None)
        job = Job.load(draft["id"], fields)
        job.created, job.order = self.now, self.next_number()
        self.place(job, fields)
        if job.due is None and delay is not None:
            job.due = self.now + delay
        if lifetime is not None:
            job.deadline = earliest(job.deadline, (self.now if job.due is None else job.due) + lifetime)
        self.rows[job.id] = Row()
        self.store_payload(job, payload)
        if rooms:
            self.gate.declare(rooms, by_worker=False)
        self.save(job)
        return job

    def launch(self, draft: Draft, again: bool = False) -> Job:
        """Make a job and send it on its way. One that runs ``again`` keeps its history, and its key if it has it."""
        old = self.get(draft["id"]) if again else None
        history = self.rows[old.id].history if old else ""
        key = draft.get("key") if again else None
        has_key = key and self.tables.keys.holder(key) == draft["id"]
        job = self.create(draft)
        if old:
            self.rows[job.id].history, job.in_broker = history, old.in_broker
        if key and has_key:
            self.tables.keys.take(key, job.id)
        self.proceed(job, "rerun" if again else None)
        return job

    def reopen(self, job: Job, late: bool = False) -> None:
        """Take an ended job back, to run again or for a ``late`` success. If its owner refuses, it is on its own."""
        if not self.owner_of(job).reopen(job, late):
            job.owner = None
        row = self.rows[job.id]
        row.value = row.failure = job.deadline = job.postponed = None
        job.unannounced, job.losses, job.redelivered = False, 0, False

    def replace_message(self, job: Job, draft: Mapping[str, Any], newer: bool) -> None:
        """Give a job another message: ``draft`` has the fields that change. The first is kept for a rerun."""
        row = self.rows[job.id]
        if draft.get("payload"):
            if newer and row.first is None:
                row.first = to_json({"task": job.task, "route": job.route, "payload": self.text(job)})
            self.store_payload(job, draft["payload"])
        if newer:
            job.place, job.front, job.rerun, job.losses, job.redelivered = None, False, False, 0, False
        if "task" in draft:
            job.task, job.route, job.redelivers = draft["task"], draft["route"], draft.get("redelivers", False)
            self.place(job, draft)
        job.due = draft.get("due", self.now + draft["delay"] if "delay" in draft else None)
        job.list, job.held_by_host = None, False
        if "deadline" in draft:
            job.deadline = earliest(job.deadline, draft["deadline"])

    @staticmethod
    def place(job: Job, fields: Mapping[str, Any]) -> None:
        job.rooms_digest = fields.get("rooms_digest")
        job.needs = [dict(need) for need in fields.get("needs") or ()] or None  # the gate writes in them

    def redraft(self, job: Job) -> Draft:
        """What it takes to run an ended job again from its first message, even after its record has gone."""
        kept = ("id", "priority", "redelivers", "tags", "key", "owner", "short_retention", "keeps_result", "masked")
        first = self.readable(self.text(job, "first") or None, *DRAFT)
        draft: Draft = first or {name: getattr(job, name) for name in _OF_A_MESSAGE}
        draft["payload"] = draft.get("payload") or self.text(job)
        self.handled += len(draft["payload"])
        return draft | {name: getattr(job, name) for name in kept} | {"attempt": job.attempt + 1, "rerun": True}

    def rerun(self, draft: Draft) -> None:
        self.launch(draft, again=True)

    def verdict(self, job: Job) -> Verdict:
        if job.state != "running":
            return Verdict("park", job.state)
        rules, refusal = self.gate.terms(job) if job.needs else ({}, None)
        return Verdict(
            "run", job.state, refusal, job.owner, job.keeps_result, job.needs, job.rooms_digest, rules, job.turns
        )
