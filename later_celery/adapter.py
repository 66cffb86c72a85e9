"""Celery as a whole, as the rest of the library finds it."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, Any

import celery

from later_plugins.core.adapters import register
from later_plugins.core.calls import Call
from later_plugins.core.host_api import Adapter

from . import declarations
from .calls import from_signature
from .host import CeleryHost, count_apps, current_host, running_host
from .internals import current_worker_task, task_stack, thread_state
from .send_ids import send_id_of_request

if TYPE_CHECKING:
    from later_plugins.core.drivers import Driver, Sandbox


class CeleryAdapter(Adapter):
    name = "celery"

    def default(self) -> CeleryHost:
        return current_host()

    def running_host(self) -> CeleryHost | None:
        return running_host()

    def thread_state(self) -> AbstractContextManager[None]:
        return thread_state()

    def count_apps(self) -> int:
        return count_apps()

    def as_call(self, value: object) -> Call | None:
        return from_signature(value) if isinstance(value, celery.Signature) else None

    def current_job_id(self) -> str | None:
        task = current_worker_task()
        return f"{task.request.id}~~{send_id_of_request(task.request)}" if task else None

    def owns(self, target: object) -> bool:
        return isinstance(target, celery.Task)

    def attach(self, target: object, room: object) -> bool:
        from later_plugins.rooms.task_rooms import Gatherer

        if isinstance(room, Gatherer):
            from .item_sending import watch_sending

            watch_sending()
        return declarations.attach(target, room)

    def running_body(self) -> Callable[..., Any] | None:
        task = celery.current_task
        is_job = task and any(not request.called_directly for request in task.request_stack.stack)
        return declarations.body_of(declarations.unwrapped(task)) if is_job else None

    def runs_ungated(self, function: Callable[..., Any]) -> bool:
        """As in a worker that first imports the library inside a job. A job with a record may hold a slot."""
        requests = (task.request for task in task_stack.stack)
        return any(not (each.called_directly or each.is_eager or each.get("later_tracking")) for each in requests)

    def driver(self, sandbox: Sandbox) -> Driver:
        from .testing import CeleryDriver

        return CeleryDriver(sandbox)


adapter = CeleryAdapter()
register(adapter)
