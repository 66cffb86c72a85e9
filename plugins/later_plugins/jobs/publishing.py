"""Hands the jobs that a step has claimed to the broker or, for an eager host, runs them here."""

from __future__ import annotations

import logging
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from contextvars import ContextVar
from typing import TYPE_CHECKING, TypeVar

from ..core.errors import StoreUnavailable
from ..core.host_api import Host
from ..core.hosts import using
from ..core.messages import Outgoing, Ticket
from ..storage.base import Store
from ..storage.current import Runtime
from .store import job_store

if TYPE_CHECKING:
    from .replies import Stepped

T = TypeVar("T")
log = logging.getLogger("later")

_eager_backlog: ContextVar[deque[tuple[Store, Host, Outgoing]] | None] = ContextVar("eager_backlog", default=None)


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


def eager_host(runtime: Runtime) -> Host | None:
    """The host if jobs run in this process, where no pump would publish what a step enqueues."""
    return runtime.host if runtime.host and runtime.host.eager else None


def claiming_if_eager(runtime: Runtime, step: Callable[[str | None], Stepped[T]]) -> T:
    """Run ``step(claim)`` for a caller with no call to learn the host from. Only an eager host publishes here."""
    host = eager_host(runtime)
    reply = step(host.broker if host else None)
    if host:
        publish(runtime.store, host, reply.outgoing)
    return reply.result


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
