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
from later_plugins.core.errors import ConfigurationError, Failure, SerializationError
from later_plugins.core.hosts import Host
from later_plugins.core.messages import Outcome
from later_plugins.jobs.plugins import revived
from later_plugins.rooms.retry_after import RetryAfter
from later_plugins.rooms.task_rooms import TaskRooms, rooms_of
from later_plugins.runtime.attempt import Attempt, pass_in_place
from later_plugins.runtime.carrying import carrier
from later_plugins.runtime.reports import report_unstarted

from .declarations import body_of
from .envelope import HEADER, PART_HEADER, RETRIES_HEADER, Stamp
from .gate import Gate
from .host import host_of
from .replacing import hand_over
from .requests import Reporting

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
            host, rooms = self._later_place
            if stamp := Stamp.read(request, task_id):
                # Sentry sends a ``headers`` header, which hides the others from ``retry()``.
                request.headers = {**(request.headers or {}), HEADER: request.get(HEADER)}
                attempt = request.later_attempt = Attempt(host, stamp.ticket, stamp.token, rooms)
                if not attempt.start(args, kwargs):
                    request.later_attempt, request.later_declined = None, True
                    self._announce_drop(attempt.state)
                    raise Ignore
                if stamp.refusal:
                    raise ConfigurationError(stamp.refusal)
            else:
                carrier.hurry()
                pass_in_place(rooms, args, kwargs)
        super().before_start(task_id, args, kwargs)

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

    def _announce_drop(self, state: str) -> None:
        if state in ("cancelled", "expired"):
            request, expired = self.request, state == "expired"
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
    added["run"] = _like(body_of(task), _retrying(task, run))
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
            task._announce_drop(attempt.state)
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
        attempt.finish(_outcome(request, attempt, state, retval), may_carry=True)


def _outcome(request: Any, attempt: Attempt, state: str, retval: Any) -> Outcome:
    if state == states.SUCCESS:
        return Outcome("succeeded", retval)
    if state == states.RETRY:
        return Outcome("retrying", failure=Failure.of(retval.exc or retval), resend_in=_resend_in(request, retval))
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


def _resend_in(request: Any, retry: Any) -> int | None:
    """The store's copy of the message can stand in for a retry that is lost, unless the retry changed it."""
    signature = retry.sig
    if signature is None or signature.options.get("eta"):
        return None
    queue = signature.options.get("queue") or signature.options.get("routing_key")
    # By identity, since comparing arguments could run the user's code.
    sent, had = ([*map(id, each.args), *each.kwargs, *map(id, each.kwargs.values())] for each in (signature, request))
    if sent != had or queue != request.delivery_info["routing_key"]:
        return None
    return int((signature.options.get("countdown") or 0) * 1_000)
