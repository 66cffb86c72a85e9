"""Takes one job after another through the runtime's three moments."""

from __future__ import annotations

import inspect
import itertools
import logging
import time
import traceback
from collections.abc import Callable, Collection, Sequence
from typing import Any
from uuid import uuid4

from ..core.durations import describe
from ..core.errors import ConfigurationError, Failure
from ..core.messages import Message, Outcome, Route, Ticket
from ..jobs.plugins import revived
from ..jobs.record import Verdict
from ..rooms.retry_after import RetryAfter
from ..rooms.task_rooms import NO_ROOMS, TaskRooms, rooms_of
from ..runtime.arrival import Received, arrive
from ..runtime.attempt import Attempt, kept_result
from ..storage.base import persist
from ..storage.current import current_store
from .functions import Loop, find
from .host import host
from .store import Ending, Taken, Wish, queue_store
from .templates import Template

log = logging.getLogger("later.jobs")


class _Attempt(Attempt):
    """One whose start may have been committed as it was taken, and whose end is committed with the next taking."""

    def __init__(self, ticket: Ticket, taken: Taken, rooms: TaskRooms) -> None:
        super().__init__(host, ticket, taken.token, rooms)
        self._given = taken.verdict

    @property
    def keeps_result(self) -> bool:
        return self._verdict.keeps_result

    def _start(self) -> Verdict:
        self._verdict = self._given or super()._start()
        return self._verdict


def failed(job_id: str, token: str, label: str, failure: Failure, retry_in: int | None) -> Ending:
    """The ending of an attempt that failed, which is logged."""
    if retry_in is None:
        log.error("%s is dead: %s\n%s", label, failure, failure.traceback.rstrip())
        return Ending(job_id, token, "failed", failure=Outcome("failed", failure=failure).failure_json)
    detail = f"retry in {describe(retry_in)} after {failure.summary}"
    log.warning("%s failed: %s", label, detail)
    return Ending(job_id, token, "retrying", detail=detail, delay=retry_in)


class Runner:
    """``run`` gives a job's ending, which goes to the store with the next ``take`` or ``settle``."""

    def __init__(self, queues: Sequence[str] = ()) -> None:
        self.loop = Loop()
        self._queues = queues
        self._tokens = map(f"{uuid4().hex[:16]}-{{}}".format, itertools.count())
        self._unlimited: set[str] = set()

    def take(self, endings: Sequence[Ending] = (), quick: Collection[str] = ()) -> list[Taken]:
        return self._turn(endings, Wish(host.broker, self._queues, next(self._tokens), self._unlimited, quick))

    def settle(self, endings: Sequence[Ending]) -> None:
        if endings:
            self._turn(endings, None)

    def run(self, taken: Taken, template: Template) -> Ending | None:
        label, began = f"{taken.task}[{taken.ticket.id}]", time.monotonic()
        function, rooms, ticket, refusal = self._meet(taken, template)
        if ticket is None:
            return None
        attempt = _Attempt(ticket, taken, rooms)
        try:
            if not attempt.start(template.args, template.kwargs):
                return None
            if function is None or refusal:
                raise refusal or AssertionError
            log.debug("%s started", label)
            try:
                result = self.perform(taken, template, function, revived(template.args))
            except RetryAfter as error:
                attempt.postpone(error)
                log.info("%s was told to wait", label)
                return None
            ending = _succeeded(taken, result if attempt.keeps_result else None)
            log.info("%s succeeded in %.3fs", label, time.monotonic() - began)
            return ending
        except BaseException as error:
            if self.interrupts(error):
                raise
            return failed(ticket.id, taken.token, label, _failure(error), template.retry_in(taken.retried))
        finally:
            attempt.leave()

    def perform(self, taken: Taken, template: Template, function: Callable[..., Any], args: Sequence[Any]) -> Any:
        """Run the body."""
        result = function(*args, **template.kwargs)
        return self.loop.run(result) if inspect.isawaitable(result) else result

    def find(self, task: str) -> Callable[..., Any]:
        return find(task)

    def interrupts(self, error: BaseException) -> bool:
        """Whether an exception is meant for this process rather than being the job's failure."""
        return False

    def _turn(self, endings: Sequence[Ending], wish: Wish | None) -> list[Taken]:
        queues = queue_store(current_store(host))
        stale, taken = persist(lambda: queues.turn(endings, wish))
        for job_id in stale:
            log.warning("the outcome of job %s was not recorded: the job has moved on without this worker", job_id)
        return taken

    def _meet(
        self, taken: Taken, template: Template
    ) -> tuple[Callable[..., Any] | None, TaskRooms, Ticket | None, BaseException | None]:
        """The job's function and rooms, its ticket unless it has been parked, and why it must fail if it must."""
        try:
            function = self.find(taken.task)
            rooms = rooms_of(host, function, taken.task)
        except (Exception, SystemExit) as error:
            return None, NO_ROOMS, taken.ticket, error
        if not rooms:
            self._unlimited.add(taken.task)
        if taken.verdict or (taken.ticket.shape or "") == rooms.shape:
            return function, rooms, taken.ticket, None
        message = Message(taken.task, Route.parse(taken.route), "", redelivers=True)
        ticket = taken.ticket
        received = Received(ticket.id, ticket.attempt, ticket, rooms, template.args, template.kwargs, lambda: message)
        arrival = persist(lambda: arrive(current_store(host), received))
        refusal = ConfigurationError(arrival.refusal) if arrival.refusal else None
        return function, rooms, arrival.ticket if arrival.action == "run" else None, refusal


def _failure(error: BaseException) -> Failure:
    """With a traceback that begins in the job's own code, if it got that far."""
    frames = error.__traceback__
    while frames and frames.tb_frame.f_globals.get("__package__") in (__package__, "asyncio"):
        frames = frames.tb_next
    return Failure.of(error, "".join(traceback.format_exception(type(error), error, frames)))


def _succeeded(taken: Taken, result: object) -> Ending:
    outcome, value = kept_result(result)
    return Ending(taken.ticket.id, taken.token, "succeeded", value=value, failure=outcome.failure_json)
