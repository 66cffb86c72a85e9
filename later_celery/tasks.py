"""What is added to each task of a worker: the gate, the start of an attempt and its outcome."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable
from contextlib import ExitStack
from typing import TYPE_CHECKING, Any

from celery import Task, signals, states
from celery.exceptions import Ignore
from kombu.exceptions import EncodeError

from later_plugins.core import resultjson
from later_plugins.core.calls import overrides
from later_plugins.core.errors import Failure, SerializationError
from later_plugins.core.host_api import Host
from later_plugins.core.messages import Outcome
from later_plugins.jobs.attempts import Verdict
from later_plugins.rooms.entries import in_worker
from later_plugins.rooms.task_rooms import TaskRooms, rooms_of
from later_plugins.runtime.attempt import Attempt
from later_plugins.runtime.reports import report_unstarted

from .bodies import call_and_await, wrappers_for
from .capture import Capture
from .declarations import body_of
from .gate import Gate
from .host import host_of
from .internals import set_tracer, symbol_by_name
from .replacing import hand_over
from .requests import Reporting
from .stamp import RETRIES_HEADER, part_of
from .strategies import uses_the_pool
from .tracking import KEY, Tracking

if TYPE_CHECKING:
    _Task = Any
else:
    _Task = object

_NOTES = (
    *("attempt", "awaits", "capture", "context", "declined", "eager"),
    *("entered", "exit", "next", "replaced", "unbegun"),
)
_BLANK = {f"later_{name}": None for name in _NOTES}
"""A header of any name becomes an attribute of the request, and must not be taken for one of our notes."""

eager_attempts: dict[str, Attempt] = {}
"""By job id. An eager attempt spans all of a task's retries, and so is not a request's own."""


class Tracked(_Task):  # type: ignore[misc]
    """Goes in front of a task's own class. What it learns of an attempt is kept on Celery's request."""

    @functools.cached_property
    def _later_place(self) -> tuple[Host, TaskRooms]:
        host = host_of(self.app)
        return host, rooms_of(host, self, self.name)

    def start_strategy(self, app: Any, consumer: Any, **options: Any) -> Gate:
        make = functools.partial(super().start_strategy, app, **options)
        pooled = uses_the_pool(self, consumer, make)
        return Gate(self, consumer, make(consumer), uses_the_pool=pooled)

    def before_start(self, task_id: str, args: Any, kwargs: Any) -> None:
        request = self.request
        request.update(_BLANK)
        if request.is_eager:
            request.later_eager = eager_attempts.get(task_id)
        else:
            request.later_unbegun, request.later_exit = True, ExitStack()
            request.later_entry = request.later_exit.enter_context(in_worker())
            tracking = request.get(KEY)
            if isinstance(tracking, Tracking) and tracking.start:
                headers = {name: value for name, value in (request.headers or {}).items() if name != KEY}
                if retries := request.get(RETRIES_HEADER):  # Sentry sends a ``headers`` header, which hides ours
                    headers[RETRIES_HEADER] = retries
                request.headers = headers or None
                host, rooms = self._later_place
                request.later_attempt = Attempt(host, tracking.start, rooms)
                if tracking.start.verdict.action == "run":
                    request.later_attempt.enter()
        super().before_start(task_id, args, kwargs)

    def retry(self, *args: Any, **options: Any) -> Any:
        """A job's next attempt goes to the store, in the step that ends this one."""
        request = self.request
        attempt = request.get("later_attempt")
        if not attempt or attempt.verdict.action != "run":
            return super().retry(*args, **options)
        request.later_capture = capture = Capture(self.app)
        try:
            return super().retry(*args, **options)
        finally:
            request.later_capture = None
            host, rooms = self._later_place
            if following := request.get(KEY).next_attempt(host, capture, rooms, may_run_functions=True):
                request.later_next = following

    def signature_from_request(self, request: Any = None, *args: Any, **options: Any) -> Any:
        signature = super().signature_from_request(request, *args, **options)
        capture = (request or self.request).get("later_capture")
        return signature.set(producer=capture) if capture else signature

    def on_replace(self, sig: Any) -> Any:
        attempt = self.request.get("later_attempt")
        if attempt and attempt.owned:
            hand_over(sig, attempt.ticket)
        elif whole := part_of(self.request):
            hand_over(sig, None, whole)
        try:
            return super().on_replace(sig)
        except Ignore:
            self.request.later_replaced = True
            raise

    def _announce_drop(self, verdict: Verdict) -> None:
        if verdict.announce:
            request, state, expired = self.request, verdict.state, verdict.state == "expired"
            self.backend.mark_as_revoked(request.id, state, request=request, store_result=not request.ignore_result)
            signals.task_revoked.send(self, request=request, terminated=False, signum=None, expired=expired)


class AwaitedOutside(_Task):  # type: ignore[misc]
    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return call_and_await(self, super().__call__, args, kwargs)


def install(task: Any) -> Callable[[], None] | None:
    """Returns what undoes it, or ``None`` if the task has it all already."""
    if isinstance(task, Tracked):
        return None
    own, before = type(task), dict(vars(task))
    added: dict[str, Any] = {"Request": type("Request", (Reporting, symbol_by_name(task.Request)), {})}
    is_async = inspect.iscoroutinefunction(inspect.unwrap(body_of(task)))
    awaits_outside = is_async and bool(overrides(task, Task, "__call__"))
    added |= wrappers_for(task, awaits_outside=awaits_outside)
    bases = (Tracked, AwaitedOutside, own) if awaits_outside else (Tracked, own)
    task.__class__ = type(own.__name__, bases, {"__module__": own.__module__, "__doc__": own.__doc__})
    vars(task).update(added)
    signals.task_postrun.connect(_finished, dispatch_uid="later")

    def uninstall() -> None:
        task.__class__ = own
        set_tracer(task, None)
        vars(task).pop("_later_place", None)
        for name in [name for name, value in added.items() if vars(task).get(name) is value]:
            del vars(task)[name]
            if name in before:
                setattr(task, name, before[name])

    return uninstall


def _finished(task: Any, retval: Any, state: str | None, **_: Any) -> None:
    request = task.request
    attempt = request.get("later_attempt")
    if not isinstance(task, Tracked):
        return
    if isinstance(request.get("later_exit"), ExitStack):
        request.later_exit.close()
    if state == states.FAILURE and (whole := part_of(request)):
        report_unstarted(host_of(task.app), whole, Outcome.failed(retval))
    if not isinstance(attempt, Attempt):
        return
    if state is None:  # the process is on its way out, which its parent reports
        attempt.leave()
    else:
        attempt.finish(_outcome(request, attempt, state, retval))


def _outcome(request: Any, attempt: Attempt, state: str, retval: Any) -> Outcome:
    following = request.get("later_next")
    if state == states.RETRY:
        return Outcome("retrying", failure=Failure.of(retval.exc or retval), next=following)
    if following:  # the task went on after retry()
        return Outcome("retrying", next=following)
    if state == states.SUCCESS:
        return Outcome("succeeded", retval)
    if state == states.IGNORED:
        if request.get("later_replaced"):
            return Outcome("retrying" if attempt.owned else "succeeded")
        return Outcome("cancelled", failure=Failure("Ignore", "the task raised Ignore"))
    if state == states.REJECTED and retval.requeue:
        return Outcome("returned")
    if isinstance(retval, EncodeError):
        try:
            resultjson.encode(request.get("later_value"))
        except SerializationError as error:  # which, unlike the backend's, says where the value is
            return Outcome.failed(error)
        if attempt.owned and hasattr(request, "later_value"):  # the body returned, and only Celery cannot keep it
            return Outcome("succeeded", request.later_value)
    return Outcome.failed(retval)
