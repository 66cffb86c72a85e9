"""A job with no room has no record, until it parks for a turn."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from later_plugins.jobs.attempts import Verdict
from later_plugins.jobs.running import Declined
from later_plugins.rooms.parking import body_run
from later_plugins.rooms.task_rooms import NO_ROOMS
from later_plugins.runtime.arrival import Received, park_unrecorded

from .capturing_producer import CapturingProducer
from .postponing import leaving
from .record_ref import count
from .send_ids import keep_send_id


def run_unrecorded(task: Any, body: Callable[..., Any], args: Any, kwargs: Any) -> Any:
    request = task.request
    if not request.get("later_entry"):  # it is called directly, or eagerly
        return body(*args, **kwargs)
    try:
        with body_run(None, None, partial(_park, task, request)):
            return body(*args, **kwargs)
    except Declined:
        request.later_declined = True
        raise leaving(task, request, Verdict("park", "waiting")) from None


def _park(task: Any, request: Any, wanted: Mapping[str, Any]) -> None:
    """Its message is made again as for a retry, but counts none."""
    runtime, capture, retries = task._later_runtime, CapturingProducer(task.app), count(request.retries)
    task.signature_from_request(request, retries=retries, producer=capture).apply_async()
    keep_send_id(capture, request.properties or {})
    message = capture.message(runtime.host)
    assert message
    received = Received(request.id, retries, None, NO_ROOMS, (), {}, lambda: message)
    park_unrecorded(runtime.store, received, wanted)
