"""The job's states: scheduled -> waiting or queued -> running -> succeeded | failed | cancelled | expired."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, TypeVar

from ...core.durations import DAY, HOUR
from ...core.messages import ENDED
from ...storage.sqlite import Step
from ..attempts import Completion, Verdict
from ..plugins import plugins
from ..record import HERE, NEVER, Draft, Job, earliest
from ..sql.records import DRAFT, SQL, Records, Row, timer_of, to_json
from .hooks import Gate, Owner
from .outbox import Outbox

T = TypeVar("T")

_SHORT_RETENTION = HOUR
_LONGEST_IN_BROKER = 30 * DAY
_MOST_LOSSES = 5
_OF_A_MESSAGE = ("task", "route", "needs", "rooms_digest")
_NOBODY = Owner()
_HERE = str(HERE)


def failure_json(kind: str, message: str) -> str:
    return to_json({"type": kind, "message": message})


LOST_RECORD = failure_json("Damaged", "the store lost its record")


def _mends_a_loss(job: Job, completion: Completion) -> bool:
    if completion.state == "returned":
        return completion.unstarted and job.state == "failed"
    return completion.state == "succeeded" and job.state != "cancelled"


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

    def finish(
        self, job: Job, state: str, value: str | None = None, failure: str | None = None, seen: bool = False
    ) -> None:
        """End a job, and tell its owner in the same step. ``seen`` means that the host knows already."""
        row, ran = self.rows[job.id], job.state == "running"
        if job.needs:
            self.gate.leave(job, state if ran else None)
        self.move(job, state)
        if job.route == _HERE:
            self.delete(job)
            return
        job.place, job.front, job.set_aside, job.held_by_host, job.published = None, False, False, False, 0
        row.value, row.failure = value, failure
        if not (seen or ran or job.is_local) and (job.known_to_host or job.in_broker):
            job.unannounced = True
            if job.known_to_host:
                self.outbox.offer(job)
        self.owner_of(job).ended(job, value, failure)
        self._retain(job)
        self.step.notify(f"job:{job.id}")

    def _retain(self, job: Job) -> None:
        """Set when an ended record goes, and drop the arguments once nothing can need them."""
        keep = self.dead_retention if job.state == "failed" else self.retention
        if job.state == "succeeded" and job.short_retention:
            keep = min(keep, _SHORT_RETENTION)
        if job.in_broker or job.unannounced:  # only this record can stop a message that is still on the way
            keep = max(keep, _LONGEST_IN_BROKER)
        job.delete_at = self.now + keep
        if not (job.state in ("failed", "expired") or job.list):
            self.drop_payloads(job)
            job.needs = job.rooms_digest = None
        self.save(job)

    def announce(self, job: Job) -> bool:
        """Note that the host knows of a job's end, or is about to. Returns whether it did not."""
        unannounced, job.unannounced, job.list = job.unannounced, False, None
        self._retain(job)
        return unannounced

    def turn_away(self, job: Job) -> Verdict:
        """The verdict on a message that must not run."""
        return Verdict("drop", job.state, job.state in ENDED and self.announce(job))

    def leave_broker(self, job: Job) -> None:
        job.in_broker = max(job.in_broker - 1, 0)
        self.save(job)

    def cancel(self, job: Job) -> bool:
        if job.state != "running" and job.state not in ENDED:
            self.finish(job, "cancelled")
        return job.state == "cancelled"

    def expire_if_late(self, job: Job) -> bool:
        if job.deadline is None or self.now < job.deadline:
            return False
        self.finish(job, "expired", failure=failure_json("Expired", "the job did not start before its deadline"))
        return True

    def end_if_barred(self, job: Job) -> bool:
        """End a job that may no longer start, and return whether it did."""
        return (not self.owner_of(job).allows(job) and self.cancel(job)) or self.expire_if_late(job)

    def keep_back(self, job: Job, detail: str | None = None) -> bool:
        """Keep back a job that is barred or not yet due, and return whether it did."""
        if job.state and not self.owner_of(job).allows(job):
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

    def launch(self, draft: Draft) -> Job:
        job = self.create(draft)
        self.proceed(job)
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
        kept = ("id", "priority", "redelivers", "tags", "key", "owner", "short_retention", "keeps_result")
        first = self.readable(self.text(job, "first") or None, *DRAFT)
        draft: Draft = first or {name: getattr(job, name) for name in _OF_A_MESSAGE}
        draft["payload"] = draft.get("payload") or self.text(job)
        self.handled += len(draft["payload"])
        return draft | {name: getattr(job, name) for name in kept} | {"attempt": job.attempt + 1, "rerun": True}

    def rerun(self, draft: Draft) -> None:
        old = self.get(draft["id"])
        history = self.rows[old.id].history if old else ""
        newest = self.step.value(SQL.key_holder, (draft.get("key"),))
        job = self.create(draft)
        self.rows[job.id].history, job.in_broker = history, old.in_broker if old else 0
        if newest == job.id:
            self.step.execute(SQL.take_key, (job.key, job.id))
        self.proceed(job, detail="rerun")

    def verdict(self, job: Job) -> Verdict:
        if job.state != "running":
            return Verdict("park", job.state)
        rules, refusal = self.gate.terms(job) if job.needs else ({}, None)
        return Verdict(
            "run", job.state, False, refusal, job.owner, job.keeps_result, job.needs, job.rooms_digest, rules
        )

    def start(self, job: Job, token: str) -> None:
        """Start an attempt whose limits allow it, and charge them."""
        if job.needs:
            self.gate.start(job)
        self.move(job, "running")
        job.known_to_host, job.rerun, job.held_by_host, job.lost_token = True, False, False, None
        job.token, job.lease, job.lease_ends = token, self.lease, self.now + self.lease

    def unstart(self, job: Job, quietly: bool = False) -> None:
        """Take back a start whose body has not begun. ``quietly``, if it is about to be made again."""
        if job.needs:
            self.gate.undo(job, quietly)
        row = self.rows[job.id]
        job.state, row.history = "queued", row.history[: row.history.rfind("\n", 0, -1) + 1]

    def complete(self, completion: Completion) -> bool:
        """Record how an attempt ended, unless the job has moved on. Returns whether it counted."""
        job, state = self.get(completion.id), completion.state
        if job is None:
            return False
        if job.state == "running":
            if job.token != completion.token:
                return False
            if completion.unstarted:
                self.unstart(job)
        elif job.lost_token == completion.token and _mends_a_loss(job, completion):
            job.lost_token = None  # its worker was alive after all
            if job.state in ENDED:
                self.reopen(job, late=True)
        elif not (state in ENDED and (job.state, job.attempt) == ("queued", completion.attempt) and not job.lost_token):
            return False  # but a host can end a job that it never started
        if state in ENDED:
            self.finish(job, state, completion.value, completion.failure, seen=True)
        else:
            self._put_back(job, completion)
        return True

    def _put_back(self, job: Job, completion: Completion) -> None:
        state = completion.state
        if state == "lost" or (state == "returned" and completion.failure):
            self._lose(job, completion.failure, completion.detail)
            return
        if job.needs:
            self.gate.leave(job, state if state == "retrying" else None)
        job.redelivered = job.redelivered or (state == "returned" and not completion.unstarted)
        job.set_aside = job.set_aside or state == "unknown_task"
        if state == "retrying":
            job.attempt, job.retried, job.published = job.attempt + 1, job.retried + 1, 0
            self.replace_message(job, completion.next or {}, newer=True)
        if state != "retrying" or completion.next is not None:
            self.proceed(job, completion.detail)
            return
        job.needs, job.rooms_digest, job.held_by_host = None, None, True  # it meets its rooms when it arrives again
        self.move(job, "queued", completion.detail)
        self.outbox.watch(job)

    def tick(self, budget: int) -> int:
        """Do a bounded share of whatever is due, and return when there is more."""
        self.flush()
        ticked = self.step.get("ticked") or 0
        if self.now - ticked > self.lease / 2:
            self.step.set("resumed", self.now)
        if self.now - ticked > self.lease / 8:  # seldom, since a write costs an idle pump an fsync
            self.step.set("ticked", self.now)

        for job in sorted(self.all(SQL.due, self.now, budget), key=lambda job: (job.due or 0, job.order)):
            if self.heavy:
                break
            if job.state in ENDED or timer_of(job) > self.now:
                continue  # an earlier job's step has moved it on
            if job.state == "running":
                self._lapse(job)
            elif not self.expire_if_late(job):
                self.proceed(job)

        times = [self.now if self._empty_trash(budget) else NEVER, *(ticker(budget) for ticker in self.tickers)]
        self.flush()
        self.step.execute(SQL.tidy_progress)
        return int(min(*times, self.step.value(SQL.next_time) or NEVER))

    def _empty_trash(self, budget: int) -> bool:
        """Delete some of the records that have expired, and return whether there may be more."""
        trash = self.step.column(SQL.trash, (self.now, budget))
        for job_id in trash:
            if self.heavy:
                return True
            self.get(job_id)  # which deletes it
        return len(trash) == budget

    def _lapse(self, job: Job) -> None:
        # After an outage, or a freeze of every worker, the living get half a lease to show themselves. They get it
        # once, or else workers that each live for less than that would never find anyone dead.
        grace = (self.step.get("resumed") or 0) + job.lease // 2
        if self.now < grace and not job.graced:
            job.lease_ends, job.graced = grace, True
            self.save(job)
        else:
            job.lost_token = job.token
            self._lose(job)

    def _lose(self, job: Job, failure: str | None = None, detail: str | None = None) -> None:
        """Its worker is gone, or its process died of ``failure``."""
        job.losses, job.short_retention = job.losses + 1, False  # its broker may deliver it again, much later
        job.redelivered = True
        if (job.redelivers or failure) and job.losses < _MOST_LOSSES:
            if job.needs:
                self.gate.leave(job)
            self.proceed(job, detail or "its worker was lost")
        else:
            times = f", {job.losses} times" if job.losses > 1 else ""
            lost = failure_json("Lost", f"its worker died or stalled while it ran{times}")
            self.finish(job, "failed", failure=failure or lost)
