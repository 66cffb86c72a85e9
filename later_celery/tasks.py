"""What is added to each task of a worker: the gate, the start of an attempt and its outcome."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from celery import signals, states
from celery.exceptions import Ignore, Reject, Retry
from celery.utils.imports import symbol_by_name
from celery.utils.time import get_exponential_backoff_interval
from kombu.exceptions import EncodeError

from later_plugins.core import resultjson
from later_plugins.core.errors import Failure, SerializationError
from later_plugins.core.hosts import Host
from later_plugins.core.messages import Outcome
from later_plugins.jobs.plugins import revived
from later_plugins.jobs.record import Verdict
from later_plugins.rooms.retry_after import RetryAfter
from later_plugins.rooms.task_rooms import TaskRooms, rooms_of
from later_plugins.runtime.attempt import Attempt, pass_in_place
from later_plugins.runtime.reports import report_unstarted

from .capture import Capture
from .declarations import body_of
from .gate import Gate
from .host import host_of
from .replacing import hand_over
from .requests import Reporting
from .stamp import BIRTH_HEADER, PART_HEADER, RETRIES_HEADER
from .tracking import KEY, Tracking

if TYPE_CHECKING:
    _Task = Any
else:
    _Task = object

_LONGEST_BACKOFF = 600

eager_attempts: dict[str, Attempt] = {}
"""By job id. An eager attempt spans all of a task's retries, and so is not a request's own."""


class Tracked(_Task):  # type: ignore[misc]
    """Goes in front of a task's own class. What it learns of an attempt is kept on Celery's request."""

    @functools.cached_property
    def _later_place(self) -> tuple[Host, TaskRooms]:
        host = host_of(self.app)
        return host, rooms_of(host, self, self.name)

    def start_strategy(self, app: Any, consumer: Any, **options: Any) -> Gate:
        return Gate(self, consumer, super().start_strategy(app, consumer, **options))

    def before_start(self, task_id: str, args: Any, kwargs: Any) -> None:
        request = self.request
        if request.is_eager:
            request.later_eager = eager_attempts.get(task_id)
        else:
            request.later_unbegun = True
            tracking = request.get(KEY)
            if isinstance(tracking, Tracking) and tracking.start:
                # Sentry sends a ``headers`` header, which would hide ours from ``retry()``.
                ours = {name: request.get(name) for name in (BIRTH_HEADER, RETRIES_HEADER) if request.get(name)}
                request.headers = {name: value for name, value in (request.headers or {}).items() if name != KEY} | ours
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
        elif part_of := self.request.get(PART_HEADER):
            hand_over(sig, None, part_of)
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


def install(task: Any) -> Callable[[], None] | None:
    """Returns what undoes it, or ``None`` if the task has it all already."""
    if isinstance(task, Tracked):
        return None
    own, before = type(task), dict(vars(task))
    added: dict[str, Any] = {"Request": type("Request", (Reporting, symbol_by_name(task.Request)), {})}
    # Under autoretry_for, RetryAfter must be caught inside Celery's wrapper, and our own retries outside it.
    if hasattr(task, "_orig_run"):
        added["_orig_run"], run = _postponing(task, task._orig_run), task.run
    else:
        run = _postponing(task, task.run)
    added["run"] = _like(body_of(task), _beginning(task, _retrying(task, run)))
    task.__class__ = type(own.__name__, (Tracked, own), {"__module__": own.__module__, "__doc__": own.__doc__})
    vars(task).update(added)
    signals.task_postrun.connect(_finished, dispatch_uid="later")

    def uninstall() -> None:
        task.__class__, task.__trace__ = own, None
        vars(task).pop("_later_place", None)
        for name in [name for name, value in added.items() if vars(task).get(name) is value]:
            del vars(task)[name]
            if name in before:
                setattr(task, name, before[name])

    return uninstall


def _like(body: Callable[..., Any], wrapper: Any) -> Any:
    functools.update_wrapper(wrapper, body).__signature__ = inspect.signature(body)  # type: ignore[attr-defined]
    return wrapper


def _beginning(task: Any, body: Callable[..., Any]) -> Callable[..., Any]:
    """The last look at a job's limits, inside whatever the task's ``__call__`` sets up, and outside any retries."""

    def run(*args: Any, **kwargs: Any) -> Any:
        request = task.request
        if vars(request).pop("later_unbegun", False):
            attempt = request.get("later_attempt")
            if attempt is None:
                pass_in_place(task._later_place[1], args, kwargs)
            elif not attempt.begin(args, kwargs):
                request.later_attempt, request.later_declined = None, True
                task._announce_drop(attempt.verdict)
                raise Ignore
        return body(*args, **kwargs)

    return run


def _postponing(task: Any, body: Callable[..., Any]) -> Callable[..., Any]:
    def run(*args: Any, **kwargs: Any) -> Any:
        request = task.request
        # A task that calls its own run() is still one attempt.
        attempt = None if request.get("later_entered") else request.get("later_attempt") or request.get("later_eager")
        if attempt is None:
            return body(*args, **kwargs)
        request.later_entered = True
        try:
            request.later_value = value = body(*revived(args), **kwargs)
        except RetryAfter as error:
            attempt.postpone(error)
            request.later_attempt = None
            task._announce_drop(attempt.verdict)
            raise Ignore from None
        return value

    return run


def _retrying(task: Any, body: Callable[..., Any]) -> Callable[..., Any]:
    """Gives a call's ``retries`` their meaning on every host: so many more tries after any exception."""

    def run(*args: Any, **kwargs: Any) -> Any:
        try:
            return body(*args, **kwargs)
        except (Ignore, Reject, Retry):
            raise
        except Exception as error:
            request = task.request
            allowed = (request.headers or {}).get(RETRIES_HEADER) or 0
            if request.retries >= allowed:
                raise
            countdown = get_exponential_backoff_interval(1, request.retries, _LONGEST_BACKOFF, full_jitter=True)
            try:
                raise task.retry(exc=error, countdown=countdown, max_retries=allowed) from error
            finally:
                vars(task).pop("override_max_retries", None)  # retry() leaves it behind, for every later job

    return run


def _finished(task: Any, retval: Any, state: str | None, **_: Any) -> None:
    request = task.request
    attempt = request.get("later_attempt")
    if state == states.FAILURE and (part_of := request.get(PART_HEADER)):
        report_unstarted(host_of(task.app), part_of, Outcome.failed(retval))
    if attempt is None:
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
