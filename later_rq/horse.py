"""The part of the worker mixin that runs a job and sees how it ends."""

from __future__ import annotations

import inspect
import os
import sys
import time
from contextlib import suppress
from functools import cached_property, partial
from importlib import import_module
from typing import Any

import rq

from later_plugins.core import hosts
from later_plugins.core.errors import ConfigurationError, Failure, JobAborted, StoreUnavailable
from later_plugins.core.messages import ENDED, Outcome
from later_plugins.core.settings import settings
from later_plugins.core.time_limits import from_now
from later_plugins.jobs.attempts import Verdict
from later_plugins.jobs.running import Declined
from later_plugins.jobs.store import job_store
from later_plugins.rooms.entries import Entry, in_worker
from later_plugins.rooms.parking import body_run
from later_plugins.rooms.task_rooms import TaskRooms
from later_plugins.runtime.announcing import Announcement
from later_plugins.runtime.arrival import Start
from later_plugins.runtime.attempt import Attempt, completion_of
from later_plugins.runtime.outages import store_link
from later_plugins.runtime.runtime import WorkerRuntime
from later_plugins.runtime.tracing import flush_spans, trace_attempt
from later_plugins.streams.filtering import is_filtering

from .eager import perform_revived
from .endings import keep_success, successes_of
from .gate import Gate, name_of
from .host import RQHost, process
from .internals import forget_failure_callback, result_of, set_stopping, was_stopped
from .outages import OutageMixin, retry_on_outage
from .record_ref import RecordRef
from .spawning import take_handover

_TOO_MANY_RETRIES = Failure("MaxRetriesExceeded", "the job returned Retry too often")
_DECLINED = "later_declined"
"""In the worker's hash: the token of the last job that its horse did not run."""


class _Declined(Exception):
    """Leaves RQ's ``perform_job`` for a job that is not to run now, and has not failed."""


def import_app() -> None:
    for module in os.environ.get("LATER_APP", "").replace(",", " ").split():
        import_module(module)


def start_of(job: Any) -> Start | None:
    return job.later_admission.start if hasattr(job, "later_admission") else None


class HorseMixin(OutageMixin):
    """RQ's own bookkeeping goes first, so a job's status and return value are there when its batch ends."""

    _later_attempt: Attempt | None = None
    _later_declined = False
    _later_jobs_left: int | None = None

    @cached_property
    def later_host(self) -> RQHost:
        return RQHost(connection=self.connection, serializer=self.serializer, job_class=self.job_class)

    @cached_property
    def later_runtime(self) -> WorkerRuntime:
        return WorkerRuntime(self.later_host)

    @cached_property
    def later_gate(self) -> Gate:
        return Gate(self.later_runtime, self)

    def take_over_process(self) -> None:
        """Have calls and stores in this process follow this worker's connection."""
        process.working = {"connection": self.connection, "serializer": self.serializer, "job_class": self.job_class}
        hosts.prefer(self.later_host)

    def work(self, *args: Any, **kwargs: Any) -> Any:
        """RQ would count a job that its horse has parked towards ``max_jobs``."""
        given = inspect.signature(rq.Worker.work).bind_partial(self, *args).arguments
        if "max_jobs" in given:
            position = list(given).index("max_jobs") - 1
            args = (*args[:position], None, *args[position + 1 :])
        self._later_jobs_left = given.get("max_jobs", kwargs.pop("max_jobs", None))
        try:
            return super().work(*args, **kwargs)
        finally:
            if self._later_jobs_left is not None and self._later_jobs_left <= 0:
                set_stopping(self, False)  # it may be told to work again

    def execute_job(self, job: Any, queue: Any) -> None:
        super().execute_job(job, queue)
        if self._later_jobs_left is None:
            return
        if (
            retry_on_outage(lambda: self.connection.hget(self.key, _DECLINED))
            != getattr(job, "later_token", "").encode()
        ):
            self._later_jobs_left -= 1
            if self._later_jobs_left <= 0:
                self.log.info("Worker %s: finished executing its last job, quitting", self.name)
                set_stopping(self, True)

    def perform_job(self, job: Any, queue: Any, *args: Any, **kwargs: Any) -> Any:
        with in_worker() as entry:
            return self._later_perform(entry, job, queue, *args, **kwargs)

    def _later_perform(self, entry: Entry, job: Any, queue: Any, *args: Any, **kwargs: Any) -> Any:
        if self.is_horse and not process.working:
            self.take_over_process()  # it was spawned
            if is_filtering(name_of(job) or ""):
                import_app()
        if not hasattr(job, "later_token"):
            take_handover(job)
        if not (hasattr(job, "later_abort") or hasattr(job, "later_admission") or self.later_gate.meet(job, queue)):
            self._forget_execution(job, *args, **kwargs)
            return False
        if hasattr(job, "later_abort"):
            return self._later_abort(job, queue, *args, **kwargs)
        if (start := start_of(job)) is None:
            return self._later_perform_unrecorded(job, queue, *args, **kwargs)

        _, rooms, refusal = self.later_gate.look_up(job)
        attempt = self._later_attempt = self._later_attempt_at(start, rooms, job, queue)
        self._wrap(job, attempt, entry, bool(rooms), refusal)
        try:
            return super().perform_job(job, queue, *args, **kwargs)
        finally:
            attempt.leave()
            declined, self._later_attempt, self._later_declined = self._later_declined, None, False
            if declined:
                self._forget_execution(job, *args, **kwargs)
                self.later_gate.put_down(job, queue, job.later_admission.ref, attempt.verdict)
            if self.is_horse:
                flush_spans()

    def _later_attempt_at(self, start: Start, rooms: TaskRooms, job: Any, queue: Any) -> Attempt:
        if not rooms.gathers:
            return Attempt(self.later_runtime, start, rooms)
        from later_plugins.runtime.coalescing import LeadingAttempt

        from .items import RQItems

        items = RQItems(self.later_runtime, job, queue, self._later_replay)
        return LeadingAttempt(self.later_runtime, start, rooms, items)

    def _later_replay(self, job: Any, queue: Any, attempt: Attempt) -> None:
        """Have RQ perform an item whose call is over, inside the job that led the call."""
        outer = self._later_attempt, vars(self).get("execution")
        try:
            self._later_attempt, execution = attempt, self.prepare_execution(job)
            takes_execution = "execution" in inspect.signature(rq.Worker.perform_job).parameters
            super().perform_job(job, queue, *([execution] if takes_execution else []))
        finally:
            self._later_attempt = outer[0]
            if outer[1]:
                self.execution = outer[1]

    def _later_perform_unrecorded(self, job: Any, queue: Any, *args: Any, **kwargs: Any) -> Any:
        """As on a stock worker, unless the job parks for a turn in a room."""
        perform, parked = job.perform, list[tuple[RecordRef, Verdict]]()

        def may_park() -> Any:
            with suppress(Declined), body_run(None, None, lambda turn: parked.append(gate.park(job, queue, turn))):
                return perform()
            self._later_declined = True
            forget_failure_callback(job)
            raise _Declined

        gate, job.perform = self.later_gate, may_park
        try:
            return super().perform_job(job, queue, *args, **kwargs)
        finally:
            self._later_declined = False
            del job.perform
            for ref, verdict in parked:
                self._forget_execution(job, *args, **kwargs)
                gate.put_down(job, queue, ref, verdict)

    def _later_abort(self, job: Any, queue: Any, *args: Any, **kwargs: Any) -> Any:
        """Have RQ fail a job that has ended in the store, as it fails any other."""

        def abort() -> None:
            Announcement(self.later_runtime, job.later_abort.ticket).confirm()
            raise JobAborted(job.later_abort.reason)

        job.perform, job.retries_left, earlier = abort, 0, job.later_abort.successes
        name_of(job)  # which unseals it, for the handlers
        try:
            return super().perform_job(job, queue, *args, **kwargs)
        finally:
            if retry_on_outage(lambda: successes_of(job)) != earlier:  # its worker has come back meanwhile
                retry_on_outage(partial(keep_success, job))

    def handle_job_success(self, job: Any, *args: Any, **kwargs: Any) -> None:
        write = partial(super().handle_job_success, job, *args, **kwargs)
        if self._later_attempt:
            self.later_write_success(job, write, partial(self._finish, Outcome("succeeded", result_of(job))))
            if time.monotonic() - job.later_admission.start.asked > settings().lease / 2_000:
                retry_on_outage(partial(keep_success, job))  # it may have been taken for lost
        else:
            write()

    def handle_job_retry(self, job: Any, *args: Any, **kwargs: Any) -> None:
        """For a job that returns ``Retry``."""
        super().handle_job_retry(job, *args, **kwargs)
        if job.get_status(refresh=False) == "failed":
            self._finish(Outcome("failed", failure=_TOO_MANY_RETRIES))
        else:
            self._finish(Outcome("retrying"))

    def handle_job_failure(self, job: Any, *args: Any, **kwargs: Any) -> None:
        if self._later_declined or (not hasattr(job, "later_token") and self._later_is_in_the_store(job)):
            return
        error, text = sys.exc_info()[1], kwargs.get("exc_string", "")
        stopped = was_stopped(self, job)
        if self._later_attempt and error:
            failure = Failure.of(error, text)
            if not _can_be_loaded(job):
                self._later_attempt.note_unrun()
        elif self._later_attempt and isinstance(result_of(job), rq.Retry):  # RQ 2 comes here from handle_job_retry
            failure = _TOO_MANY_RETRIES
        else:
            failure = Failure("Failed" if self._later_attempt else "Cancelled" if stopped else "Lost", text.strip("; "))
        outcome = Outcome("cancelled" if stopped else "retrying" if job.retries_left else "failed", failure=failure)
        # With no attempt in hand this is the parent, whose horse has died.
        vars(job).pop("later_fields", None)  # the horse may have written them since
        ticket = None if self._later_attempt else RecordRef.read(job).ticket
        super().handle_job_failure(job, *args, **kwargs)
        if ticket and hasattr(job, "later_token"):
            retry_on_outage(self.later_gate.learn)
            self.later_runtime.report(completion_of(ticket, job.later_token, outcome))
        self._finish(outcome)

    def handle_exception(self, job: Any, *exc_info: Any) -> None:
        # An error tracker would make an event of every expiry, where the alerts fold many into one.
        if not (self._later_declined or (hasattr(job, "later_abort") and job.later_abort.is_expiry)):
            super().handle_exception(job, *exc_info)

    def _later_is_in_the_store(self, job: Any) -> bool:
        """RQ's clean-up fails a job that a dead worker had dequeued, but one with a record is taken from there."""
        ticket, store = RecordRef.read(job).ticket, self.later_runtime.store
        try:
            found = ticket and store_link(store).ask(lambda: job_store(store).read(ticket.id))
        except StoreUnavailable:
            return True
        return bool(found and found.job.state not in ENDED)

    def _wrap(self, job: Any, attempt: Attempt, entry: Entry, limited: bool, refusal: str | None) -> None:
        """Look at the charge as late as can be: RQ's preparations take long enough to blur a window."""
        perform = job.perform

        def gated() -> Any:
            attempt.time_limits = from_now(job.timeout)
            try:
                span = trace_attempt(self.later_runtime, job.later_admission.start, job.meta)
                with attempt.around_body(entry, *((job.args, job.kwargs) if limited else ((), {}))), span:
                    if refusal:
                        raise ConfigurationError(refusal)
                    return perform_revived(job, perform)
            except Exception as error:
                if not (wait := attempt.refusal(error)):
                    raise
                attempt.postpone(wait)
            except Declined as declined:
                if declined.error:
                    raise declined.error from declined.error.__cause__
            finally:
                attempt.time_limits = ()  # RQ's ends with the body
            self._later_declined = True
            forget_failure_callback(job)
            raise _Declined

        job.perform = gated

    def _finish(self, outcome: Outcome) -> None:
        if self._later_attempt:
            self._later_attempt.finish(outcome)

    def _forget_execution(self, job: Any, *execution: Any, **named: Any) -> None:
        def forget() -> None:
            with self.connection.pipeline() as pipeline:
                self.cleanup_execution(job, pipeline, *execution, **named)
                pipeline.hset(self.key, _DECLINED, job.later_token)
                pipeline.execute()

        self.later_retry_clean_up(forget)


def _can_be_loaded(job: Any) -> bool:
    try:
        return job.func is not None
    except Exception:
        return False
