"""Records how an attempt ended, in the process that ran it."""

from __future__ import annotations

from typing import Any

from celery import states
from kombu.exceptions import EncodeError

from later_plugins.core import resultjson
from later_plugins.core.errors import Failure, SerializationError
from later_plugins.core.messages import Outcome
from later_plugins.rooms.entries import Entry
from later_plugins.runtime.attempt import Attempt

from .record_ref import part_of
from .tracked_task import Tracked


def finish_attempt(task: Any, retval: Any, state: str | None, **_: Any) -> None:
    request = task.request
    attempt = request.get("later_attempt")
    if not isinstance(task, Tracked):
        return
    if isinstance(entry := request.get("later_entry"), Entry):
        entry.end()  # the signal's other handlers may yet call a limited function
    if state == states.FAILURE and (whole := part_of(request)):
        task._later_runtime.report_unstarted(whole, Outcome.failed(retval))
    if not isinstance(attempt, Attempt):
        return
    if state is None:  # the process is on its way out, which its parent reports
        attempt.leave()
    else:
        attempt.finish(_outcome(request, attempt, state, retval), publishes=state == states.SUCCESS)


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
