"""What the ``later`` command and a worker that is starting ask of RQ."""

from __future__ import annotations

import os
from contextlib import suppress
from typing import Any

import rq

from later_plugins.core.host_api import Host
from later_plugins.rooms.task_rooms import TaskRooms, rooms_of

from .host import RQHost, current_host, process
from .internals import PUBSUB_CHANNEL_TEMPLATE, import_attribute


def host_of_queue(queue: Any, *, by_name: bool) -> RQHost:
    """RQ as a worker of this queue would have it. Unless it was named, ``configure`` comes first."""
    process.working = {name: getattr(queue, name) for name in ("connection", "serializer", "job_class")}
    return RQHost(**process.working) if by_name else current_host()


def host_beside(host: Host, client: Any) -> Host:
    """RQ as the app or the environment has it. If neither names a Redis, it is the store's, as with `rq worker -u`."""
    if client is not None and not (os.environ.get("RQ_REDIS_URL") or os.environ.get("REDIS_URL")):
        process.working = {"connection": client} | process.working
    return host


def declared_rooms(host: RQHost) -> list[TaskRooms]:
    """Those of the limited functions that this process has imported."""
    rooms = []
    for name in sorted(process.limited):
        with suppress(AttributeError, ValueError):  # it is no longer known by that name, so no job can be either
            rooms.append(rooms_of(host, import_attribute(name), name))
    return rooms


def live_workers(connection: Any) -> dict[str, list[str]]:
    """The queues of each worker, by its name. A killed one stays registered for minutes, but stops listening."""
    return {
        worker.name: worker.queue_names()
        for worker in rq.Worker.all(connection=connection)
        if connection.pubsub_numsub(PUBSUB_CHANNEL_TEMPLATE % worker.name)[0][1]
    }
