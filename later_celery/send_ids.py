"""The id of one send: a job's retries and redeliveries share it, and another job under the same task id does not.

It is the message's ``message_id``, which Celery leaves empty, so that no task sees a header that it did not send.
Only limited tasks need it, and the tasks of an application that has imported ``journal``. A task that is sent by its
name alone may be limited, so it gets one if the sender has imported rooms.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from later_plugins.core.exports import names_in_use
from later_plugins.core.ids import nonce, send_time

from .declarations import is_limited
from .internals import active_apps, current_worker_task, known_task

PROPERTY = "message_id"
_PREFIX = "later-"
_FORMAT_1_HEADER = "later_birth"


def send_id_of(headers: Mapping[str, Any] | None, properties: Mapping[str, Any] | None) -> str:
    """Empty if the sender did not have the library, or gave a ``message_id`` of its own."""
    given = (properties or {}).get(PROPERTY)
    if isinstance(given, str) and given.startswith(_PREFIX):
        return given.removeprefix(_PREFIX)[:12]
    return str((headers or {}).get(_FORMAT_1_HEADER) or "")[:12]


def send_time_of(properties: Mapping[str, Any]) -> str | None:
    """That of a job's first message follows its id."""
    sent = str(properties.get(PROPERTY))[len(_PREFIX) + 12 :]
    return sent if send_id_of(None, properties) and sent.isdecimal() else None


def send_id_of_request(request: Any) -> str:
    return send_id_of(vars(request), request.properties)


def without_send_id(headers: Mapping[str, Any], properties: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """A message's headers and properties as they would be without the library."""
    ours = PROPERTY if send_id_of(None, properties) else None
    return (
        {name: value for name, value in headers.items() if name != _FORMAT_1_HEADER},
        {name: value for name, value in properties.items() if name != ours},
    )


def keep_send_id(capture: Any, properties: Mapping[str, Any]) -> None:
    """Give a message that is made again the id of the first, or none if that had none."""
    if capture.envelope:
        kept = {PROPERTY: properties[PROPERTY]} if send_id_of(None, properties) else {}
        capture.envelope.properties = without_send_id({}, capture.envelope.properties)[1] | kept


def _needs_one(task: Any) -> bool:
    if "journal" in names_in_use or is_limited(task):
        return True
    uses_rooms = not names_in_use.isdisjoint(("WaitingRoom", "waiting_room"))
    return uses_rooms and not any(known_task(app, task) for app in list(active_apps()))


def add_send_id(body: Any, headers: dict[str, Any], properties: dict[str, Any], **_: Any) -> None:
    fields = headers if "id" in headers or not isinstance(body, dict) else body  # protocol 1 has them in the body
    send_id = nonce()[:12] + send_time() if _needs_one(fields.get("task")) else ""
    if fields.get("retries"):
        task = current_worker_task()
        send_id = send_id_of_request(task.request) if task and task.request.id == fields.get("id") else ""
    if send_id:
        properties.setdefault(PROPERTY, f"{_PREFIX}{send_id}")
