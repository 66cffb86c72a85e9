"""Subscribers for real workers of every host."""

import os

from tests.workers.app import HOST, later, note, task

if HOST == "celery":
    from tests.workers.app import app  # noqa: F401

orders = later.Stream("orders")


@task
@later.waiting_room(times=100, period=1, key=lambda event: event.data["customer"])
def index(event, extra):
    stored = [found.offset for found in orders.replay(event.offset, event.offset + 1)]
    note("index", event.data, real=type(event) is later.Event, extra=extra, stored=stored == [event.offset])
    later.emit("indexed", event.offset)


@task
def audit(event):
    note("audit", event.data, lineage=[event.correlation_id, event.causation_id])


def is_large(event):
    note("where", event.data, pid=os.getpid())
    return event.data > 10


later.on("paid", later.call(audit), where=is_large)
orders.subscribe(later.call(index, "extra"), group="search", types="order.*")
later.on("indexed", later.call(audit))
