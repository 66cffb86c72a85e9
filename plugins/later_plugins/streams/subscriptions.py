"""The subscriptions that this process declares, and how their events become jobs."""

from __future__ import annotations

import logging
import time
from collections.abc import Callable, Iterable, Sequence
from contextvars import Context
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

from ..core.calls import Call
from ..core.errors import ConfigurationError, Failure, StoreUnavailable
from ..core.host_api import Host
from ..core.settings import settings
from ..core.text import escape
from ..jobs.constants import MOST_BYTES
from ..jobs.drafting import draft
from ..jobs.publishing import publish
from ..storage.base import Store
from ..storage.current import serves, uses
from .event import OWNER, Event, Parcel, lineage
from .leases import leased, printable, spans_of
from .store import stream_store

if TYPE_CHECKING:
    from .writing import Writer

log = logging.getLogger("later")

PAGE = 100
_TURN = 0.25
"""Seconds after which the jobs made so far are stored, and a pump gets back to its other work."""
_MOST_FILTERINGS = 10


@dataclass(eq=False)
class Subscription:
    writer: Writer = field(repr=False)
    group: str
    declared_call: Call
    types: str
    where: Callable[[Event], object] | None
    from_present: bool
    known_to: Store | None = field(default=None, repr=False)

    @property
    def call(self) -> Call:
        return self.declared_call.settled()

    @property
    def key(self) -> tuple[str, str]:
        return self.writer.key, escape(self.group)

    def setup(self) -> dict[str, Any]:
        """A process that dies holding an event says nothing against the event, unless a filter ran there."""
        own = {"types": self.types, "task": self.call.task, "present": self.from_present}
        return {**own, "max_deliveries": _MOST_FILTERINGS if self.where else 0, "replace": True}

    def dispatch(self, store: Store, host: Host) -> None:
        """Turn a page of events into jobs."""
        self.turn_into_jobs(store, host, self.take(store, PAGE))

    def progress_if_ready(self, store: Store) -> int | None:
        """How far it has come, if an event of its own types waits. It moves past the others, and leases nothing."""
        reply = self._take(store, 0)
        return int(reply["done"]) if reply.get("ready") else None

    def take(self, store: Store, count: int) -> list[Event]:
        reply = self._take(store, count)
        return leased(reply) if "events" in reply else []

    def _take(self, store: Store, count: int) -> Any:
        reply = stream_store(store).take(*self.key, count, self.setup(), settings().lease, False)
        if missed := reply.get("missed"):
            name = self.writer.name
            log.error("%d event(s) were removed from the stream %r before %r had them", missed, name, self.group)
        return reply

    def give_back(self, store: Store, events: Iterable[Event]) -> None:
        if spans := spans_of(self.writer.name, events):
            stream_store(store).settle(*self.key, "nack", spans, 0, None)

    def bury(self, store: Store, event: Event, error: BaseException) -> None:
        log.error("%r cannot take the event %s, which goes to its dead list", self.group, event.id, exc_info=error)
        spans = spans_of(self.writer.name, [event])
        stream_store(store).settle(*self.key, "mark_dead", spans, None, printable(Failure.of(error)))

    def turn_into_jobs(self, store: Store, host: Host, taken: Iterable[Event]) -> None:
        """As many as one turn and one step allow. The rest go back."""
        events, jobs, stop = iter(taken), [], time.monotonic() + _TURN
        size = 0
        for event in events:
            try:
                jobs.append({"offset": event.offset, **self._job_for(event)})
                size += len(jobs[-1]["draft"]["payload"]) if "draft" in jobs[-1] else 0
            except StoreUnavailable:
                raise
            except (Exception, SystemExit) as error:
                if self.where and isinstance(error, SystemExit):  # how a job's process answers SIGTERM
                    raise
                self.bury(store, event, error)
            if time.monotonic() > stop or size >= MOST_BYTES:
                break
        self.give_back(store, events)
        if jobs:
            publish(store, host, stream_store(store).dispatch(*self.key, jobs, host.broker).outgoing)

    def _job_for(self, event: Event) -> dict[str, Any]:
        parcel = Parcel.of(event)  # first, so that the job gets the event whatever a filter does to it
        if self.where and not self.where(event):
            return {}
        correlation_id, cause = lineage(event)
        owner = {"kind": OWNER, "id": cause, "correlation_id": correlation_id, "group": self.group}
        # In an empty context, so that the jobs which a pump sends do not all share its trace.
        call = replace(self.call.with_first(parcel), purpose="fire")
        return {"draft": Context().run(draft, call, owner=owner, short_retention=True)}


declared: dict[str, dict[tuple[str, Host], Subscription]] = {}
"""By the stream's key, then by group and host."""


def declare(new: Subscription, hint: str) -> None:
    """A module that is imported twice declares the same thing again, which is no clash."""
    groups, key = declared.get(new.writer.key, {}), (new.group, new.declared_call.host)
    _refuse_clash(groups.get(key), new, hint)
    declared[new.writer.key] = {**groups, key: new}  # a pump may be reading the old one


def in_store(store: Store, stream: str) -> list[Subscription]:
    """A stream's subscriptions by the apps that use a store. Apps with different stores may use the same names."""
    found: dict[str, Subscription] = {}
    for each in declared.get(stream, {}).values():
        if uses(each.call.host, store):
            _refuse_clash(found.get(each.group), each, "give each its own name")
            found[each.group] = each
    return list(found.values())


def served_by(store: Store, host: Host) -> list[Subscription]:
    return [each for stream in list(declared) for each in in_store(store, stream) if serves(host, each.call.host)]


def _refuse_clash(old: Subscription | None, new: Subscription, hint: str) -> None:
    if old and _identity(old) != _identity(new):
        raise ConfigurationError(f"the stream {new.writer.name!r} has another subscription named {new.group!r}: {hint}")


def _identity(subscription: Subscription) -> object:
    call, where = subscription.call, subscription.where
    code = getattr(where, "__code__", where)
    captured = getattr(where, "__defaults__", None), getattr(where, "__closure__", None)
    return call.task, call.args, call.kwargs, call.queue, subscription.types, code, captured


def poll(store: Store, subscriptions: Sequence[Subscription], **setup: Any) -> list[int]:
    """Milliseconds until each has events, or -1. Any ``setup`` declares them to the store as well."""
    requests = []
    for each in subscriptions:
        each.writer.enter(store)
        request: dict[str, Any] = dict(zip(("stream", "group"), each.key, strict=True))
        requests.append({**request, "setup": {**each.setup(), **setup}} if setup else request)
    return stream_store(store).poll(requests) if requests else []


def before_publishing(store: Store, stream: str) -> Sequence[Subscription]:
    """Give the stream's subscriptions their place, so that they miss nothing while no worker has started yet."""
    if stream not in declared:
        return ()
    subscriptions = in_store(store, stream)
    if new := [each for each in subscriptions if each.known_to is not store]:
        poll(store, new, only_if_new=True)
        for each in new:
            each.known_to = store
    return subscriptions


def after_publishing(store: Store, subscriptions: Sequence[Subscription]) -> None:
    """Stand in for the pump that an eager host does not have."""
    for each in subscriptions:
        while each.call.host.eager and poll(store, [each]) == [0]:
            each.dispatch(store, each.call.host)
