"""What goes around a task's ``run``: the last look at its limits, ``RetryAfter``, a call's retries and ``await``."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from contextvars import copy_context
from typing import Any

from celery.exceptions import Ignore, Reject, Retry

from later_plugins.core.errors import JobAborted
from later_plugins.jobs.arguments import revived
from later_plugins.jobs.running import Declined
from later_plugins.rooms.entries import Admission, current_entry, in_worker
from later_plugins.runtime.attempt import in_place
from later_plugins.runtime.tracing import trace_attempt

from .awaiting import run_to_end
from .declarations import body_of
from .internals import AUTORETRIED, backoff_interval
from .parking import run_unrecorded
from .postponing import leaving
from .record_ref import RETRIES_HEADER, count, headers_of
from .strategies import has_own_strategy
from .tracking import KEY

Body = Callable[..., Any]

_LONGEST_BACKOFF = 600


def wrappers_for(task: Any, *, awaits_outside: bool) -> dict[str, Body]:
    """The attributes to put on the task. With ``awaits_outside``, ``call_and_await`` does most of their work."""
    if awaits_outside:
        return {"run": _like(body_of(task), _beginning(task, task.run, awaits_outside=True))}
    # Under autoretry_for, RetryAfter must be caught inside Celery's wrapper, and our own retries outside it.
    if hasattr(task, AUTORETRIED):
        added, run = {AUTORETRIED: _postponing(task, getattr(task, AUTORETRIED))}, task.run
    else:
        added, run = {}, _postponing(task, task.run)
    return added | {"run": _like(body_of(task), _declining(task, _beginning(task, _retrying(task, run))))}


def call_and_await(task: Any, call: Body, args: Any, kwargs: Any) -> Any:
    """For an ``async def`` under the task's own ``__call__``, which may mean to await it itself."""
    if not (task.request.get("later_unbegun") or task.request.get("later_eager")):
        return call(*args, **kwargs)
    return _declining(task, _retrying(task, _postponing(task, call)))(*args, **kwargs)


def _like(body: Body, wrapper: Any) -> Any:
    functools.update_wrapper(wrapper, body).__signature__ = inspect.signature(body)  # type: ignore[attr-defined]
    return wrapper


def _declining(task: Any, body: Body) -> Body:
    def run(*args: Any, **kwargs: Any) -> Any:
        if (request := _unbegun_request(task)) is None:
            return body(*args, **kwargs)
        if request.later_aborted:
            request.later_unbegun = False
            raise JobAborted(request.later_aborted)
        attempt = request.later_attempt
        try:
            return body(*args, **kwargs)
        except Declined as declined:
            if declined.error:
                raise declined.error from declined.error.__cause__
            request.later_attempt, request.later_declined = None, True
            attempt.leave()
            raise leaving(task, request, attempt.verdict) from None

    return run


def _beginning(task: Any, body: Body, *, awaits_outside: bool = False) -> Body:
    """Inside whatever the task's ``__call__`` sets up, and outside any retries."""
    is_async = inspect.iscoroutinefunction(body_of(task))

    async def nested(admission: Admission, args: Any, kwargs: Any) -> Any:
        async with admission.awaited():
            return await body(*args, **kwargs)

    def run(*args: Any, **kwargs: Any) -> Any:
        rooms = task._later_task_rooms
        if request := _unbegun_request(task):
            request.later_unbegun = False
            if attempt := request.later_attempt:
                runtime, start = task._later_runtime, request.get(KEY).start
                span = nullcontext() if request.later_replay else trace_attempt(runtime, start, vars(request), Ignore)
                with attempt.around_body(request.later_entry, args, kwargs), span:
                    if awaits_outside:
                        request.later_context = copy_context()
                    return body(*args, **kwargs)
            if not rooms:
                return body(*args, **kwargs)
            request.later_awaits = True
            with in_place(rooms, args, kwargs):
                return body(*args, **kwargs)
        with _as_a_job(task):
            if not (rooms and (entry := current_entry())):
                return body(*args, **kwargs)
            admission = Admission(entry, rooms, None, args, kwargs)
            if is_async:
                return nested(admission, args, kwargs)
            with admission.blocking():
                return body(*args, **kwargs)

    return run


@contextmanager
def _as_a_job(task: Any) -> Iterator[None]:
    """A task's own strategy may run it without Celery's tracer, and so without ``before_start``."""
    unannounced = has_own_strategy(task) and not (task.request.is_eager or current_entry())
    with in_worker() if unannounced else nullcontext():
        yield


def _unbegun_request(task: Any) -> Any:
    """Outside a real worker, ``Task.__call__`` puts a request of its own on top of the job's."""
    for request in reversed(task.request_stack.stack):
        if request.get("later_unbegun"):
            return request
    return None


def _postponing(task: Any, body: Body) -> Body:
    def run(*args: Any, **kwargs: Any) -> Any:
        request = task.request
        attempt = request.get("later_attempt") or request.get("later_eager")
        # A task that calls its own run() is still one attempt.
        if request.get("later_entered"):
            return body(*args, **kwargs)
        request.later_entered = True
        if not (attempt or request.get("later_awaits")):
            return run_unrecorded(task, body, args, kwargs)
        try:
            replay = request.get("later_replay")
            value = replay() if replay else body(*revived(args), **kwargs)
            if inspect.isawaitable(value):
                value = _await(task, value)
        except (Ignore, Reject, Retry):
            raise
        except Exception as error:
            if not (attempt and (refusal := attempt.refusal(error))):
                raise
            attempt.postpone(refusal)
            request.later_attempt = None
            raise leaving(task, request, attempt.verdict) from None
        request.later_value = value
        return value

    return run


def _await(task: Any, awaitable: Any) -> Any:
    """With the context variables that the task's ``__call__`` had set when it called ``run``."""
    return (task.request.get("later_context") or copy_context()).run(run_to_end, task, awaitable)


def _retrying(task: Any, body: Body) -> Body:
    """Gives a call's ``retries`` their meaning on every host: so many more tries after any exception."""

    def run(*args: Any, **kwargs: Any) -> Any:
        try:
            return body(*args, **kwargs)
        except (Ignore, Reject, Retry):
            raise
        except Exception as error:
            request = task.request
            allowed = count(headers_of(request).get(RETRIES_HEADER))
            if count(request.retries) >= allowed:
                raise
            countdown = backoff_interval(1, request.retries, _LONGEST_BACKOFF, full_jitter=True)
            try:
                raise task.retry(exc=error, countdown=countdown, max_retries=allowed) from error
            finally:
                vars(task).pop("override_max_retries", None)  # retry() leaves it behind, for every later job

    return run
