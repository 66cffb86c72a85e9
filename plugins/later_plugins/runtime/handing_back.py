"""Empties the store of one app's jobs, into its broker, for workers that do not have the library."""

from __future__ import annotations

import json
import tempfile
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import IO, Any

from ..batches.record import BatchRecord
from ..batches.store import batch_store
from ..core.errors import Failure, LaterError, StoreUnavailable
from ..core.host_api import Host
from ..core.messages import ENDED, HandedBackJob, Outcome
from ..jobs.attempts import Completion
from ..jobs.record import NEVER, Job, Stored, outgoing_of
from ..jobs.store import job_store
from ..schedule.store import scan as scan_schedules
from ..storage.base import Store
from ..streams.filtering import is_filtering
from ..streams.subscriptions import served_by
from ..workflows.store import workflow_store
from .attempt import end_unseen

_HANDED_BACK = Failure("HandedBack", "the job was handed back to its broker, and runs there without a record")
_TOO_SOON = Failure("Cancelled", "members of its batch were handed back, so nothing can tell when they have ended")
_EXPIRED = Failure("Expired", "the job did not start before its deadline")


class CannotHandBack(LaterError):
    """Nothing more was sent, and the same command goes on from here."""


@dataclass
class Inventory:
    """What the store holds for an app."""

    states: Counter[str] = field(default_factory=Counter)
    """Its unfinished jobs."""
    event_jobs: int = 0
    others: Counter[str] = field(default_factory=Counter)
    """The unfinished jobs of other brokers."""
    schedules: list[str] = field(default_factory=list)
    subscriptions: list[str] = field(default_factory=list)
    batches: list[str] = field(default_factory=list)
    """Those with members still to run, whose callbacks therefore never will."""
    runs: list[str] = field(default_factory=list)
    """Workflow runs with steps that have not become jobs."""


class HandBack:
    """A job's record ends once the broker has its message, so a run that is cut short can be made again."""

    def __init__(self, store: Store, host: Host) -> None:
        self._store, self._host, self._jobs = store, host, job_store(store)
        self._broker, self._target = host.broker, host.hand_back_target()
        self.lost: list[Job] = []
        """The jobs that ``run`` has failed, since their worker died and they may not run twice."""

    def inventory(self) -> Inventory:
        """Changes nothing. Raises while one of our workers could still take a job."""
        ours = f"{self._broker}|"
        if names := [each.name for each in self._jobs.workers() if any(r.startswith(ours) for r in each.routes)]:
            raise CannotHandBack(
                f"stop the workers and pumps that have later-plugins first: {', '.join(sorted(names))}. "
                "One that was killed counts as alive for a lease"
            )
        found, now, owners = Inventory(), self._store.now(), set()
        for job in (each.job for each in self._jobs.scan() if each.job.state not in ENDED):
            if job.broker != self._broker:
                found.others[job.broker] += 1
                continue
            if job.state == "running" and now < (job.lease_ends or 0) < NEVER:
                raise CannotHandBack(f"job {job.id} is still running: wait for it to end, or for its lease to expire")
            if is_filtering(job.task):
                continue
            found.states[job.state] += 1
            if job.owner and job.owner["kind"] == "event":
                found.event_jobs += 1
            elif job.owner:
                owners.add((job.owner["kind"], job.owner["id"]))
        batches = (batch for kind, name in owners if kind == "member" for batch in self._lineage(name))
        found.batches = sorted({batch.name for batch in batches})
        # A run whose steps all wait for events has no job to say whose it is.
        runs = (run for run in workflow_store(self._store).scan() if run.ended is None)
        found.runs = sorted(f"{run.name} ({run.id})" for run in runs if ("step", run.id) in owners or not found.others)
        found.schedules = [each.terms.name for each in scan_schedules(self._store) if each.terms.broker == self._broker]
        found.subscriptions = sorted(f"{each.writer.name}/{each.group}" for each in served_by(self._store, self._host))
        return found

    def run(self) -> Iterator[tuple[Job, Exception | None]]:
        """Gives each job when it is done with it, with the error if that job alone could not go."""
        self.inventory()
        refused: set[str] = set()
        for each in self._own():
            if each.job.state == "running":  # whether it may run again is for its own terms to say
                self._jobs.finish(Completion(each.job.id, each.job.token or "", "lost"))
                if (after := self._jobs.read(each.job.id)) is None or after.job.state == "failed":
                    self.lost.append(each.job)
        # Ending a batch's last member launches its callbacks, which the next pass cancels.
        while True:
            with tempfile.TemporaryFile() as spool:
                places, unknowable = self._line_up(spool, refused)
                if not places:
                    break
                for place in places:
                    spool.seek(place)
                    fields, payload = json.loads(spool.readline())
                    job = Job.load(fields["id"], fields)
                    if ending := self._outcome_if_cannot_start(job, unknowable):
                        end_unseen(self._store, job.id, ending)
                        self._target.cancel(self._leaving(job, payload))
                    elif error := self._send(job, payload):
                        refused.add(job.id)
                        yield job, error
                    else:
                        yield job, None
        for each in self._own():
            if each.job.unannounced:
                if each.job.state == "failed":
                    self._host.mark_failed(each.job.id, str(each.failure))
                else:
                    self._target.cancel(self._leaving(each.job, ""))
                end_unseen(self._store, each.job.id, Outcome("cancelled"))
        self._target.finish(self._store.id)

    def _own(self, *, payloads: bool = False) -> Iterator[Stored]:
        return (each for each in self._jobs.scan(payloads=payloads) if each.job.broker == self._broker)

    def _line_up(self, spool: IO[bytes], refused: set[str]) -> tuple[list[int], set[str]]:
        """Where each unfinished job is in the spool, in order, and the batches that can no longer end truly."""
        now, line, owners = self._store.now(), {}, set()
        for each in self._own(payloads=True):
            job, owner = each.job, each.job.owner or {}
            gone = each.failure is not None and each.failure.type == _HANDED_BACK.type
            if owner.get("kind") == "member" and (gone or job.state not in ENDED):
                owners.add((owner["id"], owner.get("uid")))
            if job.state not in ENDED and job.id not in refused:
                ready = max(job.due or 0, job.created)
                line[job.id] = (ready > now, 0 if ready > now else -job.priority, ready, job.order, spool.tell())
                spool.write(json.dumps([vars(job), each.payload or ""]).encode() + b"\n")
        unknowable = {batch.uid for name, uid in owners for batch in self._lineage(name, uid)}
        return [entry[-1] for entry in sorted(line.values())], unknowable

    def _lineage(self, batch_id: str, uid: str | None = None) -> Iterator[BatchRecord]:
        """A batch and those that it is part of."""
        batch = batch_store(self._store).status(batch_id)
        if batch and uid in (None, batch.uid):
            yield batch
            if batch.parent:
                yield from self._lineage(batch.parent["id"], batch.parent["uid"])

    def _outcome_if_cannot_start(self, job: Job, unknowable: set[str]) -> Outcome | None:
        owner: dict[str, Any] = job.owner or {}
        if is_filtering(job.task):  # no stock worker could run it
            return Outcome("cancelled")
        if job.deadline is not None and job.deadline <= self._store.now():
            return Outcome("expired", failure=_EXPIRED)
        if owner.get("kind") == "callback" and owner.get("uid") in unknowable:
            return Outcome("cancelled", failure=_TOO_SOON)
        if owner.get("kind") == "member":  # a batch that was stopped cancels its members a few at a time
            batch = next(self._lineage(owner["id"], owner.get("uid")), None)
            return Outcome("cancelled") if batch and batch.stopped else None
        return None

    def _send(self, job: Job, payload: str) -> Exception | None:
        try:
            error = self._target.send(self._leaving(job, payload))
        except StoreUnavailable:
            raise
        except Exception as cause:
            raise CannotHandBack(f"the broker did not take job {job.id}: {cause}") from cause
        if error is None:
            end_unseen(self._store, job.id, Outcome("cancelled", failure=_HANDED_BACK))
        return error

    def _leaving(self, job: Job, payload: str) -> HandedBackJob:
        outgoing = outgoing_of(self._store.id, vars(job) | {"attempt": job.attempt, "payload": payload})
        due = job.due if job.due and job.due > self._store.now() else None
        return HandedBackJob(outgoing, due, job.deadline, job.held_by_host)
