"""The class that goes in front of each task of a worker: it puts the gate in place, and starts each attempt."""

from __future__ import annotations

import functools
from typing import TYPE_CHECKING, Any

from celery.exceptions import Ignore

from later_plugins.core.errors import ConfigurationError
from later_plugins.jobs.running import Running
from later_plugins.rooms.entries import Entry, current_entry, in_worker
from later_plugins.rooms.task_rooms import TaskRooms, rooms_of
from later_plugins.runtime.arrival import Start
from later_plugins.runtime.attempt import Attempt
from later_plugins.runtime.runtime import WorkerRuntime

from .capturing_producer import CapturingProducer
from .gate import Gate
from .record_ref import RETRIES_HEADER, headers_of, part_of
from .replacing import hand_over
from .strategies import uses_the_pool
from .tracking import KEY, Tracking

if TYPE_CHECKING:
    _Task = Any
else:
    _Task = object

_NOTES = (
    *("aborted", "attempt", "awaits", "capture", "context", "declined", "eager"),
    *("entered", "entry", "next", "replaced", "replay", "retry", "unbegun"),
)
_BLANK = {f"later_{name}": None for name in _NOTES}
"""A header of any name becomes an attribute of the request, and must not be taken for one of our notes."""

eager_attempts: dict[str, Attempt] = {}
"""By job id. An eager attempt spans all of a task's retries, and so is not a request's own."""


class Tracked(_Task):  # type: ignore[misc]
    """Goes in front of a task's own class. What it learns of an attempt is kept on Celery's request."""

    _later_runtime: WorkerRuntime

    @functools.cached_property
    def _later_task_rooms(self) -> TaskRooms:
        return rooms_of(self._later_runtime.host, self, self.name)

    @property
    def __trace__(self) -> Any:
        """Celery's tracer, which also sends the signals that come before ``before_start`` and after our own."""
        tracer = vars(self).get("__trace__")
        return tracer and functools.partial(self._later_trace, tracer)

    @__trace__.setter
    def __trace__(self, tracer: Any) -> None:
        self.__dict__["__trace__"] = tracer

    def _later_trace(self, tracer: Any, task_id: str, args: Any, kwargs: Any, request: Any = None) -> Any:
        with in_worker() as entry:
            tracking = (request or {}).get(KEY)
            if isinstance(tracking, Tracking) and (start := tracking.start) and start.verdict.action == "run":
                store, needs = self._later_runtime.store, start.verdict.needs or ()
                entry.turn = Running(store, start.ticket.id, start.token, needs=needs)  # it holds its slots already
            return tracer(task_id, args, kwargs, request)

    def start_strategy(self, app: Any, consumer: Any, **options: Any) -> Gate:
        make = functools.partial(super().start_strategy, app, **options)
        pooled = uses_the_pool(self, consumer, make)
        return Gate(self._later_runtime, self, consumer, make(consumer), uses_the_pool=pooled)

    def before_start(self, task_id: str, args: Any, kwargs: Any) -> None:
        request = self.request
        request.update(_BLANK)
        if request.is_eager:
            request.later_eager = eager_attempts.get(task_id)
        else:
            request.later_unbegun, request.later_entry = True, current_entry() or Entry()
            tracking = request.get(KEY)
            if isinstance(tracking, Tracking):
                headers = {name: value for name, value in headers_of(request).items() if name != KEY}
                if retries := request.get(RETRIES_HEADER):  # Sentry sends a ``headers`` header, which hides ours
                    headers[RETRIES_HEADER] = retries
                request.headers = headers or None
                request.later_aborted = tracking.aborted
            if isinstance(tracking, Tracking) and tracking.start:
                request.later_attempt = tracking.ended or self._later_attempt_at(tracking.start)
                request.later_attempt.time_limits = tracking.time_limits
                request.later_replay = tracking.ended and tracking.ended.replay
                if tracking.start.verdict.action == "run":
                    request.later_attempt.enter()
        super().before_start(task_id, args, kwargs)

    def _later_attempt_at(self, start: Start) -> Attempt:
        runtime, rooms = self._later_runtime, self._later_task_rooms
        if not rooms.gathers:
            return Attempt(runtime, start, rooms)
        from later_plugins.runtime.coalescing import LeadingAttempt

        from .items import CeleryItems

        return LeadingAttempt(runtime, start, rooms, CeleryItems(runtime, self))

    def retry(self, *args: Any, **options: Any) -> Any:
        """A job's next attempt goes to the store, in the step that ends this one."""
        request = self.request
        attempt = request.get("later_attempt")
        if not attempt or attempt.verdict.action != "run":
            return super().retry(*args, **options)
        request.later_capture = capture = CapturingProducer(self.app)
        try:
            return super().retry(*args, **options)
        except Exception as error:
            if getattr(attempt, "in_body", False):  # of a coalesced call, whose other items are retried alike
                request.later_retry = error, args, options
            raise
        finally:
            request.later_capture = None
            host, rooms = self._later_runtime.host, self._later_task_rooms
            if following := request.get(KEY).next_attempt(host, capture, rooms, may_run_functions=True):
                request.later_next = following

    def signature_from_request(self, request: Any = None, *args: Any, **options: Any) -> Any:
        signature = super().signature_from_request(request, *args, **options)
        capture = (request or self.request).get("later_capture")
        return signature.set(producer=capture) if capture else signature

    def on_replace(self, sig: Any) -> Any:
        attempt = self.request.get("later_attempt")
        if getattr(attempt, "in_body", False):
            raise ConfigurationError(f"{self.name} has @coalesce, so one task cannot replace() it: send that task")
        if attempt and attempt.owned:
            hand_over(sig, attempt.ticket)
        elif whole := part_of(self.request):
            hand_over(sig, None, whole)
        try:
            return super().on_replace(sig)
        except Ignore:
            self.request.later_replaced = True
            raise
