"""The outcomes that only a worker's main process sees."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

from celery.exceptions import TimeLimitExceeded

from later_plugins.core.errors import Failure
from later_plugins.core.messages import Outcome
from later_plugins.rooms.task_rooms import rooms_of
from later_plugins.runtime.attempt import completion_of, kept_result
from later_plugins.runtime.cut_short import time_out_followers
from later_plugins.runtime.runtime import WorkerRuntime

from .capturing_producer import CapturingProducer
from .dead_letters import dead_letter
from .endings import timed_out
from .internals import RequestHooks
from .internals import worker_state as state
from .postponing import Postponed
from .record_ref import part_of
from .send_ids import keep_send_id
from .tracking import Tracking

_CUT_SHORT = Failure("Lost", "its worker was shut down while it ran")


class Reporting(RequestHooks):
    """Goes in front of a task's request class. Celery may tell of one ending twice; the first word counts."""

    _later_runtime: WorkerRuntime
    _later_reported = _later_is_stored = False
    _later_loss: Failure | None = None

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if tracking := Tracking.of(self):
            self._later_is_stored = tracking.start is not None  # one that the broker still holds is started later
            self.request_dict["eta"] = self.request_dict.get("eta") or tracking.eta
            if self.delivery_info.get("redelivered"):
                # On the object, since Celery's last subclass does not call the ``on_success`` of its bases.
                self.on_success: Any = partial(self._later_on_success, tracking, self.on_success)

    def _later_on_success(self, tracking: Tracking, on_success: Any, reply: Any, **more: Any) -> Any:
        failed, _, runtime = reply
        if not failed and runtime is None:  # Celery has found its result in the backend, and skipped it in silence
            result = None
            if tracking.start and tracking.start.verdict.keeps_result:
                with suppress(Exception):  # it has succeeded, whether or not the backend answers again
                    result = self.task.backend.get_result(self.id)
            self.later_succeeded(result)
        return on_success(reply, **more)

    def later_succeeded(self, result: object) -> None:
        """Celery's backend has its success, of which no child has told the store."""
        self._later_reported = True
        if tracking := Tracking.of(self):
            keeps = tracking.start and tracking.start.verdict.keeps_result
            outcome, value = kept_result(result) if keeps else (Outcome("succeeded"), None)
            self._later_runtime.report(completion_of(tracking.ticket, tracking.token, outcome, value))

    def later_drop(self) -> None:
        """Discard a message that must not run. If its job has ended, the store has Celery told."""
        self._later_reported = True
        state.task_ready(self)
        self.acknowledge()

    def reject(self, requeue: bool = False) -> None:
        if requeue and not self.acknowledged:
            self._report(Outcome("returned", failure=self._later_loss))  # before the broker can deliver it again
        elif self._later_is_stored and not self.acknowledged and (tracking := Tracking.of(self)):
            dead_letter(self.app, self.message, tracking.queue)
        super().reject(requeue)

    def on_failure(self, exc_info: Any, send_failed_event: bool = True, return_ok: bool = False) -> Any:
        error = getattr(exc_info.exception, "exc", exc_info.exception)
        if isinstance(error, Postponed):  # of all events, only this one lets a monitor see the task start again
            self.send_event("task-retried", exception=repr(error), traceback="")
        if not return_ok:
            self._later_loss = Failure.of(error, exc_info.traceback)
        try:
            return super().on_failure(exc_info, send_failed_event, return_ok)
        finally:
            if not return_ok:  # otherwise the child saw it, and has said so
                self._report(Outcome("failed", failure=self._later_loss))

    def on_timeout(self, soft: bool, timeout: float) -> None:
        try:
            super().on_timeout(soft, timeout)
        finally:
            if not soft:
                self._report(Outcome.failed(TimeLimitExceeded(timeout)))

    def later_retry_lost(self, exc: BaseException, context: Any, retry: Callable[[], bool]) -> bool:
        host, tracking, following = self._later_runtime.host, Tracking.of(self), None
        capture = context.later_capture = CapturingProducer(self.app) if tracking else None
        if not retry():
            return False
        if tracking and capture:
            keep_send_id(capture, self.message.properties)
            rooms = rooms_of(host, self.task, self.task.name)
            following = tracking.next_attempt(host, capture, rooms, may_run_functions=False)
        self._report(Outcome("retrying", failure=Failure.of(exc), next=following))
        return True

    def later_cancelled(self) -> None:
        outcome = Outcome("returned") if self.task.acks_late else Outcome("failed", failure=_CUT_SHORT)
        self._report(outcome, unseen=True)  # Celery shows a retry, whether or not one will come

    def later_revoked(self, reason: str, *, expired: bool) -> None:
        failure = Failure("Expired" if expired else "Cancelled", f"Celery discarded the task as {reason}")
        self._report(Outcome("expired" if expired else "cancelled", failure=failure), unstarted=not self.time_start)

    def _report(self, outcome: Outcome, *, unstarted: bool = False, unseen: bool = False) -> None:
        if self._later_reported:
            return
        self._later_reported = True
        if tracking := Tracking.of(self):
            if outcome.failure and outcome.failure.type == TimeLimitExceeded.__name__ and outcome.state == "failed":
                ending = partial(timed_out, self.app, outcome)
                time_out_followers(self._later_runtime.store, tracking.ticket.id, tracking.token, ending)
            completion = completion_of(tracking.ticket, tracking.token, outcome, unstarted=unstarted)
            self._later_runtime.report(replace(completion, unseen=unseen))
        if outcome.state not in ("returned", "retrying") and (whole := part_of(self.request_dict)):
            self._later_runtime.report_unstarted(whole, outcome)
