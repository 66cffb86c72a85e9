"""The gate for one worker: decides whether a dequeued job runs now."""

from __future__ import annotations

import logging
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, TypeVar

from redis import exceptions
from rq.utils import import_attribute

from later_plugins.core.calls import MAX_PRIORITY
from later_plugins.core.errors import ConfigurationError
from later_plugins.core.messages import Message, Route, Ticket
from later_plugins.rooms.task_rooms import NO_ROOMS, TaskRooms, rooms_of
from later_plugins.runtime.arrival import Received, WrongStore, arrive
from later_plugins.storage.base import persist
from later_plugins.storage.current import current_store

from . import publishing
from .host import RQHost
from .tickets import FIELD, Stamp, tracked_key

T = TypeVar("T")
log = logging.getLogger("later")

_HAND_BACK_PAUSE = 0.5
_OUTAGE_PAUSE = 0.2
_PAIRING = "RQ's rate_limit would keep its slot while the job waits: use the waiting room's concurrency= in its place"


def insist(command: Callable[[], T]) -> T:
    """Repeat a command while RQ's Redis is away. An error would end the worker, with a dequeued job in its hands."""
    while True:
        try:
            return command()
        except (exceptions.ConnectionError, exceptions.TimeoutError, exceptions.OutOfMemoryError) as error:
            log.warning("RQ's Redis is unavailable: %s; trying again", error)
            time.sleep(_OUTAGE_PAUSE)


@dataclass(frozen=True)
class Passage:
    """A job that may run. One with no ticket is none of our business."""

    stamp: Stamp
    ticket: Ticket | None = None
    rooms: TaskRooms = NO_ROOMS
    refusal: str | None = None


class Gate:
    def __init__(self, host: RQHost, worker: Any) -> None:
        self._host, self._worker = host, worker
        self.rooms: dict[str, TaskRooms] = {}
        """By function name, for each function that this process has imported for the gate."""
        self.came_round = False
        """It has met a job again that it handed back."""
        self._handed_back: set[str] = set()

    def learn(self) -> None:
        """Import the functions of tracked jobs, and so their rooms and any ``configure`` beside them."""
        for queue in self._worker.queues:
            for name in map(bytes.decode, queue.connection.smembers(tracked_key(queue))):
                if name not in self.rooms:
                    try:
                        self.rooms[name] = rooms_of(self._host, import_attribute(name), name)
                    except Exception as error:  # its jobs fail for the same reason, where RQ shows it
                        log.debug("%s cannot be imported: %r", name, error)
                        self.rooms[name] = NO_ROOMS

    def knows(self, job: Any, queue: Any) -> bool:
        """Whether the parent may look at this job. It leaves others' code to the work horse, as stock RQ does."""
        name = name_of(job)
        return name in self.rooms or bool(name and insist(lambda: queue.connection.sismember(tracked_key(queue), name)))

    def meet(self, job: Any, queue: Any) -> Passage | None:
        """``None`` if the job has been parked, dropped or handed back. Meeting a job again costs the store nothing."""
        stamp, (name, rooms, refusal) = Stamp.read(job), self._look_up(job)
        if not (stamp.ticket or rooms or refusal):
            return Passage(stamp)
        if name not in self.rooms:
            insist(lambda: queue.connection.sadd(tracked_key(queue), name))
        self.rooms[name] = rooms
        if stamp.ticket and (status := job.get_status(refresh=False)) != "queued":
            log.warning("job %s is in the queue again while it is %s, and is not run twice", job.id, status.value)
            insist(lambda: queue.intermediate_queue.remove(job.id))
            return None
        if rooms and getattr(job, "rate_limit_key", None):
            rooms, refusal = NO_ROOMS, _PAIRING

        args, kwargs = (job.args, job.kwargs) if rooms else ((), {})
        message = partial(self._parked_form, job, queue, name)
        received = Received(job.id, stamp.attempt, stamp.ticket, rooms, args, kwargs, message)
        try:
            arrival = persist(lambda: arrive(current_store(self._host), received))
        except WrongStore as error:
            log.error("%s", error)
            self._hand_back(job, queue)
            return None
        if arrival.action != "run":
            self.put_down(job, queue, stamp, arrival.state)
            return None
        if arrival.ticket != stamp.ticket:
            insist(lambda: job.connection.hset(job.key, FIELD, stamp.text(arrival.ticket)))
        return Passage(replace(stamp, ticket=arrival.ticket), arrival.ticket, rooms, refusal or arrival.refusal)

    def put_down(self, job: Any, queue: Any, stamp: Stamp, state: str) -> None:
        """Show in RQ why a job that was dequeued is not running here."""
        insist(lambda: self._put_down(job, queue, stamp, state))

    def _put_down(self, job: Any, queue: Any, stamp: Stamp, state: str) -> None:
        if state in ("waiting", "scheduled"):
            publishing.park(job, queue, stamp)
            return
        queue.intermediate_queue.remove(job.id)
        if state in ("cancelled", "expired"):
            publishing.cancel(queue, job.id)
        elif state in ("succeeded", "failed") and job.connection.exists(job.key):
            job.set_status("finished" if state == "succeeded" else "failed")

    def _look_up(self, job: Any) -> tuple[str, TaskRooms, str | None]:
        name = name_of(job)
        try:
            return name, rooms_of(self._host, job.func, name), None
        except ConfigurationError as error:
            return name, NO_ROOMS, str(error)
        except Exception:  # RQ meets the same error when it runs the job, and fails it
            return name, NO_ROOMS, None

    def _parked_form(self, job: Any, queue: Any, name: str) -> Message:
        """The job itself stays in RQ's hash, so there is no payload."""
        ttl = insist(lambda: job.connection.pttl(job.key)) if job.ttl else 0
        priority = job.meta.get("priority") if isinstance(job.meta, dict) else None
        return Message(
            name,
            Route(self._host.broker, queue.name),
            "",
            priority=max(min(priority, MAX_PRIORITY), -MAX_PRIORITY) if isinstance(priority, int) else 0,
            lifetime=ttl if ttl > 0 else None,
            redelivers=bool(job.retries_left),
        )

    def _hand_back(self, job: Any, queue: Any) -> None:
        with job.connection.pipeline() as pipeline:
            pipeline.lrem(queue.intermediate_queue_key, 1, job.id).rpush(queue.key, job.id).execute()
        if job.id in self._handed_back:
            self.came_round = True
            self._handed_back.clear()
            time.sleep(_HAND_BACK_PAUSE)
        self._handed_back.add(job.id)


def name_of(job: Any) -> str:
    """The dotted name of the job's function; empty if the job cannot be read."""
    try:
        if job.instance is None:
            return str(job.func_name)
        owner = job.instance if isinstance(job.instance, type) else type(job.instance)
        return f"{owner.__module__}.{owner.__qualname__}.{job.func_name}"
    except Exception:
        return ""
