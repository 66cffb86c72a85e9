"""A subscription's ``where`` is the user's code, so a pump leaves its events to a job, which filters all that wait."""

from __future__ import annotations

import logging
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import Context
from dataclasses import replace

from ..core.durations import MINUTE, SECOND
from ..core.errors import StoreUnavailable
from ..core.host_api import Host
from ..core.ids import new_id
from ..core.messages import Route
from ..jobs.drafting import draft
from ..jobs.record import Draft
from ..jobs.running import running
from ..jobs.store import job_store
from ..storage.base import Store
from .event import Event
from .subscriptions import PAGE, Subscription, in_store

log = logging.getLogger("later")

_TURN = 1.0
"""Seconds after which the job gives its slot up."""
_PATIENCE = 62.0
"""Seconds after which the job has spent a minute on one event. Its own time limit comes soon after."""
_SHORTEST_WAIT = 20


def filter_events(stream: str, group: str) -> None:
    """Events that have been delivered before go one at a time, so that one which ends the process is alone in that."""
    job = running.get()
    assert job, "only a pump sends this"
    subscription = next((each for each in in_store(job.store, stream) if each.group == group), None)
    if subscription is None:
        log.warning("this worker does not declare the subscription %r, whose events wait for one that does", group)
        return
    count, stop = 1, time.monotonic() + _TURN
    # If the store goes down, what it has taken comes back after a lease.
    with suppress(StoreUnavailable), _watched(job.store, subscription) as subscription:
        while time.monotonic() < stop and (events := subscription.take(job.store, count)):
            are_new = all(event.deliveries == 1 for event in events)
            if are_new or len(events) == 1:
                subscription.turn_into_jobs(job.store, subscription.call.host, events)
            else:
                subscription.give_back(job.store, events)
            count = PAGE if are_new else 1


@contextmanager
def _watched(store: Store, subscription: Subscription) -> Iterator[Subscription]:
    """Buries an event on which ``where`` hangs. It would be first in every later job, and hold up all the others."""
    asked: list[Event] = []

    def where(event: Event) -> object:
        assert subscription.where
        asked.append(event)
        try:
            return subscription.where(event)
        finally:
            asked.clear()

    def give_up() -> None:
        with suppress(StoreUnavailable):
            for event in asked[:]:
                subscription.bury(store, event, TimeoutError("`where` took over a minute"))

    timer = threading.Timer(_PATIENCE, give_up)
    timer.daemon = True
    timer.start()
    try:
        yield replace(subscription, where=where) if subscription.where else subscription
    finally:
        timer.cancel()


def is_filtering(task: str) -> bool:
    return task.endswith(f"{__name__}.{filter_events.__name__}")


class FilterSender:
    """Keeps one job on its way for a subscription, on a queue of the pump's own worker."""

    def __init__(self, store: Store, host: Host, subscription: Subscription) -> None:
        self._store, self._host, self._subscription = store, host, subscription
        self._drafts: dict[tuple[str, ...], Draft] = {}
        self._standing, self._progress, self._since = "", -1, 0

    def send(self, now: int, progress: int) -> int:
        """Gives the milliseconds until it is worth trying again.

        They grow while one job stands, and while jobs achieve nothing, as on workers that lack the subscription.
        """
        queues = tuple(self._host.served_queues)
        if queues not in self._drafts:
            self._drafts = {queues: Context().run(self._draft, queues)}
        job = self._drafts[queues] | {"id": new_id()}
        standing = job_store(self._store).submit(job, keep="unfinished").result["id"]
        if standing != self._standing and progress != self._progress:
            self._progress, self._since = progress, now
        self._standing = standing
        return min(max((now - self._since) // 10, _SHORTEST_WAIT), SECOND)

    def _draft(self, queues: tuple[str, ...]) -> Draft:
        """It counts as published, so workers take it from the store, and it stands behind no backlog."""
        subscription = self._subscription
        stream, group, queue = subscription.writer.key, subscription.group, self._queue_among(queues)
        call = subscription.call.host.own_call(filter_events, stream, group)
        call = replace(call, queue=queue, timeout=MINUTE + 5 * SECOND, purpose="repeat")
        key = f"later:filter:{':'.join(subscription.key)}:{queue}"
        return draft(call, key=key, published=1, redelivers=True, short_retention=True)

    def _queue_among(self, queues: tuple[str, ...]) -> str | None:
        """The subscriber's own, unless this worker does not serve that: its workers may not have the subscription."""
        own = None
        with suppress(Exception):  # each event meets the same error, and goes to the dead list
            own = Route.parse(draft(replace(self._subscription.call.with_first(None), purpose="check"))["route"]).queue
        return queues[0] if queues and own not in queues else own
