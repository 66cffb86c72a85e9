"""A handle on one job's record."""

from __future__ import annotations

import json
from collections.abc import Callable, Generator
from dataclasses import dataclass
from datetime import date, datetime, tzinfo
from functools import partial
from typing import Any, ClassVar, Generic, cast

from ..core import resultjson
from ..core.calls import Result
from ..core.durations import Duration, seconds
from ..core.errors import ConfigurationError, Failure, JobFailed, JobNotFound, SerializationError
from ..core.hosts import named_host
from ..core.messages import ENDED, JobState
from ..core.text import check_name
from ..core.times import to_datetime
from ..storage.base import Store
from ..storage.current import Runtime, current_store, runtime_with, same_store
from ..storage.handles import Handle
from ..storage.senders import async_form
from ..storage.threads import in_thread
from .publishing import claiming_if_eager
from .record import NEVER, Stored
from .store import job_store
from .timing import due_of, read_times
from .transactions import open_transaction, pending, with_transactions
from .unsent import Cancellation, UnsentJob

_UNSTARTED = ("scheduled", "waiting", "queued")


@dataclass(frozen=True)
class HistoryEntry:
    time: datetime
    state: JobState
    attempt: int
    """Counted from zero."""
    detail: str = ""


@dataclass(frozen=True)
class JobHandle(Handle, Generic[Result]):
    """A job that was deferred, added to a batch or stopped by a waiting room. Awaiting it gives its result."""

    id: str
    _noun = "job"
    _unsent: ClassVar[UnsentJob | None] = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "id", check_name(self.id, "a job id").strip())

    @staticmethod
    def find(key: str | int) -> JobHandle | None:
        """The newest job deferred with this key, while its record lasts or it waits for the caller's transaction."""
        name = check_name(key, "key")
        for job in pending(UnsentJob):
            if job.draft.get("key") == name and (not named_host() or same_store(job.runtime.store, current_store())):
                return JobHandle._of(job)
        runtime = runtime_with(lambda store: job_store(store).read(key=name), f"the key {name!r}")
        found = job_store(runtime.store).read(key=name)
        return JobHandle(found.job.id)._in(runtime) if found else None

    @staticmethod
    def _of(job: UnsentJob) -> JobHandle:
        job.handles.append(handle := JobHandle(job.id)._in(job.runtime))
        vars(handle)["_unsent"] = job
        return handle

    def status(self) -> JobState:
        return cast(JobState, self._read().job.state)

    @property
    def due(self) -> datetime:
        """When the job is or was due, in UTC. A waiting room or a busy queue may start it later."""
        return self._due()

    def _due(self) -> datetime:
        for unsent in pending(UnsentJob):
            if unsent.draft["id"] == self.id:
                now = unsent.runtime.store.now()
                return to_datetime(min(due_of(unsent.draft, now), now + unsent.draft.get("max_wait", NEVER)))
        job = self._read().job
        return to_datetime(job.created if job.due is None else job.due)

    def history(self) -> list[HistoryEntry]:
        lines = map(json.loads, self._read().history.split("\n")[:-1])
        return [HistoryEntry(to_datetime(time), *rest) for time, *rest in lines]

    def cancel(self, *, on_commit: bool | str = False) -> bool:
        """Stop the job from starting. False if it is running, or has ended some other way.

        ``on_commit`` waits for Django's transaction, and the answer is then how things stand before it commits.
        """
        unsent = self._unsent_jobs()
        is_stored = all(job.yields for job in unsent)
        if transaction := open_transaction(on_commit):
            found = job_store(self._runtime.store).read(self.id) if is_stored else None
            cancel = partial(self._cancel, unsent)
            transaction.after_commit(cancel, Cancellation(self.id), ahead_of=unsent[-1] if unsent else None)
            return not is_stored or bool(found and found.job.state in (*_UNSTARTED, "cancelled"))
        return self._cancel(unsent)

    def _cancel(self, unsent: list[UnsentJob]) -> bool:
        for job in unsent:
            job.cancel()
        if any(not (job.sent or job.yields) for job in unsent):
            return True
        runtime = self._runtime
        return claiming_if_eager(runtime, lambda claim: job_store(runtime.store).end(self.id, "cancelled", claim=claim))

    def reschedule(
        self,
        *,
        delay: Duration | None = None,
        at: date | str | None = None,
        timezone: str | tzinfo | None = None,
        deadline: Duration | date | None = None,
        on_commit: bool | str = False,
    ) -> bool:
        """Make the job due after ``delay`` from now, or ``at`` a time. False if it is running or has ended.

        A deadline that was given as a duration moves with it. ``on_commit`` is as in ``cancel``.
        """
        if delay is None and at is None:
            raise ConfigurationError("reschedule() needs delay= or at=: for now, write delay=0")
        unsent = next((job for job in self._unsent_jobs() if not job.yields), None)
        runtime = unsent.runtime if unsent else self._runtime
        times = read_times("reschedule", runtime.host, delay, at, timezone, deadline)
        transaction = open_transaction(on_commit)
        if not (transaction or unsent):
            return self._reschedule(runtime, times, None)
        if unsent:
            fields, may_move = unsent.draft, not unsent.cancelled
        else:
            found = job_store(runtime.store).read(self.id)
            fields, may_move = vars(found.job) if found else {}, bool(found and found.job.state in _UNSTARTED)
        fixed = times.get("deadline", None if deadline or fields.get("start_within") else fields.get("deadline"))
        if may_move and fixed is not None and fixed <= due_of(times, runtime.store.now()):
            raise self._past_deadline()
        if not transaction:
            return self._reschedule(runtime, times, unsent)
        transaction.after_commit(partial(self._reschedule, runtime, times, unsent), ahead_of=unsent)
        return may_move

    def _reschedule(self, runtime: Runtime, times: dict[str, int], unsent: UnsentJob | None) -> bool:
        if unsent and not unsent.sent:
            unsent.reschedule(times)
            return not unsent.cancelled
        answer = claiming_if_eager(
            runtime, lambda claim: job_store(runtime.store).reschedule(self.id, times, claim=claim)
        )
        if answer == "past_deadline":
            raise self._past_deadline()
        return answer == "moved"

    def _past_deadline(self) -> ConfigurationError:
        return ConfigurationError(
            f"the deadline of job {self.id} is not after its new due time, so it could never run: "
            "give reschedule() a later deadline="
        )

    def retry(self) -> bool:
        """Run a failed or expired job again from the start. False if it is neither."""
        runtime = self._runtime
        return claiming_if_eager(runtime, lambda claim: job_store(runtime.store).rerun(self.id, claim=claim))

    status_async = async_form(status)
    cancel_async = async_form(cancel, with_transactions)
    reschedule_async = async_form(reschedule, with_transactions)
    retry_async = async_form(retry)

    @staticmethod
    async def find_async(key: str | int) -> JobHandle | None:
        return await with_transactions(partial(JobHandle.find, key))

    async def due_async(self) -> datetime:
        return await with_transactions(self._due)

    def result(self, timeout: Duration | None = None) -> Result:
        """Wait for the job's return value. Raises ``JobFailed`` if it failed, expired or was cancelled."""
        return self._wait(seconds(timeout), lambda: None)

    async def result_async(self, timeout: Duration | None = None) -> Result:
        limit = seconds(timeout)
        return await in_thread(lambda check: self._wait(limit, check))

    def __await__(self) -> Generator[Any, None, Result]:
        return self.result_async().__await__()

    def _wait(self, timeout: float | None, check: Callable[[], None]) -> Result:
        def look() -> Stored | None:
            check()
            found = self._read()
            return found if found.job.state in ENDED else None

        found = self._runtime.store.wait_for(f"job:{self.id}", look, timeout, f"job {self.id}")
        if found.job.state != "succeeded":
            raise JobFailed(self.id, found.failure or Failure("Cancelled", "the job was cancelled"))
        if found.failure:
            raise SerializationError(f"job {self.id} succeeded, but its {found.failure.message}")
        if not found.job.keeps_result:
            raise JobNotFound(f"job {self.id} succeeded; only deferred jobs and batch members keep their result here")
        return cast(Result, resultjson.decode(found.value or "null"))

    def _unsent_jobs(self) -> list[UnsentJob]:
        """Those that will be this job, or yield to it, newest first."""
        found = [job for job in pending(UnsentJob) if job.id == self.id]
        return found if self._unsent is None or self._unsent in found else [self._unsent, *found]

    def __getstate__(self) -> dict[str, Any]:
        return {"id": self.id}

    def _is_in(self, store: Store) -> object:
        return job_store(store).read(self.id)

    def _read(self) -> Stored:
        store = self._runtime.store
        if found := job_store(store).read(self.id):
            return found
        if self._unsent:
            why = "its transaction is still open, or was rolled back"
            raise JobNotFound(f"job {self.id} has not been stored: {why}")
        raise JobNotFound(f"there is no job {self.id!r} in the store {store.location}; it may have expired")
