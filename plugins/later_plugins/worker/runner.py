"""Takes one job after another, and runs it."""

from __future__ import annotations

import inspect
import logging
import time
import traceback
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

from ..core.durations import describe
from ..core.errors import Failure, StoreUnavailable
from ..core.messages import Outcome, Outgoing
from ..jobs.arguments import revived
from ..jobs.attempts import Completion
from ..jobs.running import Declined
from ..rooms.entries import in_worker
from ..rooms.task_rooms import TaskRooms, rooms_of
from ..runtime.arrival import Start
from ..runtime.attempt import Attempt
from ..runtime.loops import Loop
from ..runtime.runtime import WorkerRuntime
from ..runtime.taking import EVERY_QUEUE, TakenJob, Taker
from ..runtime.tracing import trace_attempt
from ..storage.base import retry_forever
from .functions import find
from .templates import Template

log = logging.getLogger("later.jobs")


def failed(job_id: str, token: str, label: str, failure: Failure, retry_in: int | None) -> Completion:
    """The completion of an attempt that failed, which is logged."""
    if retry_in is None:
        log.error("%s is dead: %s\n%s", label, failure, failure.traceback.rstrip())
        return Completion(job_id, token, "failed", failure=Outcome("failed", failure=failure).failure_json)
    detail = f"retry in {describe(retry_in)} after {failure.summary}"
    log.warning("%s failed: %s", label, detail)
    return Completion(job_id, token, "retrying", detail=detail, next={"delay": retry_in})


class Runner:
    """``run`` gives a job's completion, which goes to the store with the next ``take`` or ``settle``."""

    def __init__(self, runtime: WorkerRuntime, queues: Sequence[str], longest_sleep: float) -> None:
        self.runtime, self.loop = runtime, Loop()
        self.queues = queues or [EVERY_QUEUE]
        self.taker = Taker(self.runtime, longest_sleep)

    def take(self, completions: Sequence[Completion] = (), count: int = 1) -> TakenJob | None:
        """Raises ``StoreUnavailable`` if the store is down, and the completions are then kept for it."""
        store = self.runtime.link
        try:
            return next(iter(store.ask(lambda: self.taker.take(self.queues, count, completions=completions))), None)
        except StoreUnavailable:
            self.taker.give_up()
            if unkept := [completion for completion in completions if not store.keep(completion)]:
                retry_forever(lambda: self.taker.take(self.queues, 0, completions=unkept))
            raise

    def settle(self, completions: Sequence[Completion]) -> None:
        if completions:
            with suppress(StoreUnavailable):
                self.take(completions, 0)

    def run(self, job: Outgoing, start: Start, template: Template) -> Completion | None:
        label, began, attempt = f"{job.task}[{job.ticket.id}]", time.monotonic(), None
        unstarted = True
        try:
            function = self.find(job.task)
            attempt = self._attempt_at(start, rooms_of(self.runtime.host, function, job.task), template)
            try:
                span = trace_attempt(self.runtime, start, template.trace)
                with in_worker() as entry, attempt.around_body(entry, template.args, template.kwargs), span:
                    log.debug("%s started", label)
                    unstarted = False
                    result = self.perform(job.task, template, function, revived(template.args))
            except Declined as declined:
                if declined.error:
                    unstarted = True
                    raise declined.error from declined.error.__cause__
                return None
            except Exception as error:
                if not (wait := attempt.refusal(error)):
                    raise
                attempt.postpone(wait)
                log.info("%s was told to wait", label)
                return None
            completion = attempt.completion(Outcome("succeeded", result))
            log.info("%s succeeded in %.3fs", label, time.monotonic() - began)
            return completion
        except BaseException as error:
            if self.interrupts(error):
                raise
            completion = _raised(job, start.token, template, error)
            completion.unstarted = unstarted and completion.state == "failed"
            return completion
        finally:
            if attempt:
                attempt.leave()

    def _attempt_at(self, start: Start, rooms: TaskRooms, template: Template) -> Attempt:
        if not rooms.gathers:
            return Attempt(self.runtime, start, rooms)
        from ..runtime.coalescing import LeadingAttempt
        from .items import LocalItems

        return LeadingAttempt(self.runtime, start, rooms, LocalItems(template, _raised))

    def perform(self, task: str, template: Template, function: Callable[..., Any], args: Sequence[Any]) -> Any:
        """Run the body."""
        result = function(*args, **template.kwargs)
        return self.loop.run(result) if inspect.isawaitable(result) else result

    def find(self, task: str) -> Callable[..., Any]:
        return find(task)

    def interrupts(self, error: BaseException) -> bool:
        """Whether an exception is meant for this process rather than being the job's failure."""
        return False


def _raised(job: Outgoing, token: str, template: Template, error: BaseException) -> Completion:
    label = f"{job.task}[{job.ticket.id}]"
    return failed(job.ticket.id, token, label, _failure(error), template.retry_in(job.retried))


def _failure(error: BaseException) -> Failure:
    """With a traceback that begins in the job's own code, if it got that far."""
    frames = error.__traceback__
    while frames and frames.tb_frame.f_globals.get("__package__") in (__package__, "asyncio"):
        frames = frames.tb_next
    return Failure.of(error, "".join(traceback.format_exception(type(error), error, frames)))
