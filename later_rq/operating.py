"""What the ``later`` command asks of RQ."""

from __future__ import annotations

import os
from typing import Any

import rq

from .host import RQHost, adapter
from .internals import PUBSUB_CHANNEL_TEMPLATE


def host_of_queue(queue: Any) -> RQHost:
    """RQ as a worker of this queue would have it. What the app gave to ``configure`` comes first."""
    adapter.working = {name: getattr(queue, name) for name in ("connection", "serializer", "job_class")}
    return adapter.default()


def host_beside(client: Any) -> RQHost:
    """RQ as the app or the environment has it. If neither names a Redis, it is the store's, as with `rq worker -u`."""
    if client is not None and not (os.environ.get("RQ_REDIS_URL") or os.environ.get("REDIS_URL")):
        adapter.working = {"connection": client} | adapter.working
    return adapter.default()


def live_workers(connection: Any) -> dict[str, list[str]]:
    """The queues of each worker, by its name. A killed one stays registered for minutes, but stops listening."""
    return {
        worker.name: worker.queue_names()
        for worker in rq.Worker.all(connection=connection)
        if connection.pubsub_numsub(PUBSUB_CHANNEL_TEMPLATE % worker.name)[0][1]
    }
