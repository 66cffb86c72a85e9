"""What a worker knows of a message whose job has a record."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from celery.concurrency.prefork import TaskPool as Prefork

from later_plugins.core.errors import ConfigurationError
from later_plugins.core.messages import Ticket
from later_plugins.core.time_limits import from_now
from later_plugins.jobs.arguments import revived
from later_plugins.jobs.record import Draft, draft_of
from later_plugins.rooms.task_rooms import TaskRooms
from later_plugins.runtime.arrival import Start

from .capturing_producer import CapturingProducer

KEY = "later_tracking"
"""Where it is on a message in the main process, and in the request that goes to the pool."""


@dataclass
class Tracking:
    ticket: Ticket
    token: str
    queue: str
    start: Start | None = None
    """``None`` while it waits for a slot."""
    eta: str | None = None
    """The time that the job asked for, which has passed."""
    aborted: str | None = None
    """Why it has failed in the store. It goes to the pool only to raise that."""
    time_limits: Sequence[float] = ()
    """When the pool will interrupt it, by ``time.monotonic``."""
    ended: Any = None
    """The ``EndedAttempt`` of an item whose call is over, which goes through the tracer for its outcome alone."""

    @staticmethod
    def of(request: Any) -> Tracking | None:
        found: Tracking | None = getattr(request.message, KEY, None)
        return found

    def next_attempt(
        self, host: Any, capture: CapturingProducer, rooms: TaskRooms, *, may_run_functions: bool
    ) -> Draft | None:
        """The retry that Celery has sent to ``capture``, if it has sent one."""
        try:
            message = capture.message(host)
        except ConfigurationError:  # it repeats a route by which another app sent the job
            message = capture.message(host, self.queue)
        if message is None:
            return None
        args, kwargs = arguments_of(capture.body)
        return draft_of(
            self.ticket.id, message, rooms.guess(revived(args), kwargs, may_run_functions=may_run_functions)
        )


def time_limits_of(request: Any, pool: Any) -> Sequence[float]:
    """For a request that goes to the pool now. Threads and the solo pool enforce none."""
    if not (isinstance(pool, Prefork) or getattr(pool, "is_green", False)):
        return ()
    (hard, soft), task, given = request.time_limits, request.task, pool.options
    return from_now(
        hard or task.time_limit or given.get("timeout"), soft or task.soft_time_limit or given.get("soft_timeout")
    )


def arguments_of(body: Any) -> tuple[Any, Any]:
    """In either of Celery's protocols."""
    return (body.get("args") or (), body.get("kwargs") or {}) if isinstance(body, dict) else (body[0], body[1])
