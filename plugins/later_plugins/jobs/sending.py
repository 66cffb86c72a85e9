"""From a call to a draft, and from claimed jobs to the broker."""

from __future__ import annotations

import logging
import math
import time
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from contextvars import ContextVar
from typing import Any, TypeVar

from ..core.calls import Call
from ..core.errors import SerializationError, StoreUnavailable
from ..core.host_api import Host
from ..core.hosts import using
from ..core.ids import new_id
from ..core.messages import Outcome, Outgoing, Ticket
from ..storage.base import Store
from ..storage.current import Runtime
from .plugins import plugins
from .record import Draft, draft_of
from .store import Reply, job_store

T = TypeVar("T")
log = logging.getLogger("later")

MAX_PAYLOAD = 16 * 1024 * 1024 + 65_536  # 12 MiB in base64, and the headers
_LOOK_EVERY = 10.0
_next_look: dict[tuple[str, str], float] = {}
_eager_backlog: ContextVar[deque[tuple[Store, Host, Outgoing]] | None] = ContextVar("eager_backlog", default=None)


def draft(call: Call, job_id: str | None = None, **fields: Any) -> Draft:
    """Serialize a call. ``fields`` are those of the record, such as ``owner`` or ``due``."""
    job_id = job_id or new_id()
    message = call.host.serialize(call, job_id)
    if len(message.payload) > MAX_PAYLOAD:
        raise SerializationError(f"the arguments of {call.task} take more than 12 MiB: pass a reference")
    if not (call.host.eager or message.held_by_host or message.rewritten):
        for plugin in plugins():
            if plugin.prepare:
                fields.update(plugin.prepare(call))
    if call.tags:
        fields["tags"] = list(call.tags)
    return draft_of(job_id, message, fields)


def publish(store: Store, host: Host, outgoing: Sequence[Outgoing]) -> None:
    """Publish the jobs that a step claimed, once. Workers take from the store whatever does not get through."""
    if not outgoing:
        return
    if host.eager:
        _run_here(store, host, outgoing)
        return
    published: list[Ticket] = []
    refused: list[Ticket] = []
    for queue in dict.fromkeys(job.queue for job in outgoing):  # a queue that the broker refuses holds up no other
        group = [job for job in outgoing if job.queue == queue]
        try:
            errors = host.publish(group)
        except Exception as error:
            errors = dict.fromkeys((job.ticket.id for job in group), error)
        published += (job.ticket for job in group if job.ticket.id not in errors)
        refused += (job.ticket for job in group if job.ticket.id in errors)
        if errors:
            cause = next(iter(errors.values()))
            log.warning("could not publish %d job(s) to %r, so workers will take them: %r", len(errors), queue, cause)
    if refused or host.keeps_jobs:
        with suppress(StoreUnavailable):  # they are stored, and are taken after a lease in any case
            job_store(store).confirm(kept=published if host.keeps_jobs else (), refused=refused)


def end_unseen(store: Store, job_id: str, outcome: Outcome) -> None:
    """Record an end that the host came to without a worker of ours."""
    job_store(store).end(job_id, outcome.state, outcome.failure_json, seen=True)


def eager_host(runtime: Runtime) -> Host | None:
    """The host if jobs run in this process, where no pump would publish what a step enqueues."""
    return runtime.host if runtime.host and runtime.host.eager else None


def claiming_if_eager(runtime: Runtime, step: Callable[[str | None], Reply[T]]) -> T:
    """Run ``step(claim)`` for a caller with no call to learn the host from. Only an eager host publishes here."""
    host = eager_host(runtime)
    reply = step(host.broker if host else None)
    if host:
        publish(runtime.store, host, reply.outgoing)
    return reply.result


def absence(store: Store, broker: str) -> str | None:
    """A warning, once, if no worker or pump of the broker is alive. While one is, it looks only now and then."""
    seen, now = (store.id, broker), time.monotonic()
    if now < _next_look.get(seen, 0):
        return None
    _next_look[seen] = now + _LOOK_EVERY
    if any(route.startswith(f"{broker}|") for worker in job_store(store).workers() for route in worker.routes):
        return None
    _next_look[seen] = math.inf
    return (
        f"no worker or pump with later-plugins is alive for the broker {broker} on the store {store.location}; "
        "jobs are kept, but only such a worker moves and records them. A Celery worker must import later_celery, "
        "and an RQ worker needs `-w later_rq.Worker`"
    )


def _run_here(store: Store, host: Host, outgoing: Sequence[Outgoing]) -> None:
    """Run jobs one after another. Those that they send wait their turn, so a long line of them needs no stack."""
    entries = [(store, host, job) for job in outgoing]
    if (backlog := _eager_backlog.get()) is not None:
        backlog.extend(entries)
        return
    token = _eager_backlog.set(backlog := deque(entries))
    try:
        while backlog:
            store, host, job = backlog.popleft()
            with using(host):
                host.publish([job])
    finally:
        _eager_backlog.reset(token)
