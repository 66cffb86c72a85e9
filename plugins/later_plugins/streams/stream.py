"""An append-only log of events."""

from __future__ import annotations

import inspect
import logging
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import starmap
from typing import TYPE_CHECKING, Any
from urllib.parse import unquote

from ..core import jsonvalue
from ..core.call_types import AnyPartialCall
from ..core.calls import as_call
from ..core.durations import Duration, milliseconds
from ..core.errors import ConfigurationError
from ..core.text import escape, suggest
from ..storage.current import current_store
from ..storage.senders import async_form
from .constants import EVENTS_PER_STEP
from .consumer import Consumer
from .event import Event
from .options import StreamOptions, offset_in, read_definition, whole
from .patterns import Types, check_type, matches, read_types, tidy_name
from .status import StreamStatus, status_of
from .store import stream_store
from .subscriptions import Subscription, declare
from .writing import Writer, entries_of, envelope

if TYPE_CHECKING:
    from typing_extensions import Unpack

log = logging.getLogger("later")

NO_DATA: Any = object()


class Stream:
    """The options that are given are stored at first use, for every process. Those left out stay as they are."""

    def __init__(
        self,
        name: str,
        *,
        schema: Mapping[str, Any] | None = None,
        schemas: Mapping[str, Mapping[str, Any]] | None = None,
        retention: Duration | None = None,
        max_events: int | None = None,
        force_after: Duration | None = None,
        producer: str | None = None,
    ) -> None:
        self.name = tidy_name(name, "a stream's name")
        limits = {"retention": retention, "max_events": max_events, "force_after": force_after}
        options = {"schema": schema, "schemas": schemas, **limits}
        given = {option: value for option, value in options.items() if value is not None}
        self._writer = Writer(self.name, read_definition(given))
        self._key = self._writer.key
        self._producer = None if producer is None else tidy_name(producer, "producer")

    @classmethod
    def all(cls) -> list[Stream]:
        """Every stream in the store, by name."""
        return [cls(name) for name in sorted(map(unquote, set(stream_store(current_store()).names())))]

    def configure(self, **options: Unpack[StreamOptions]) -> None:
        """Store options now, making the stream if need be. ``None`` clears one."""
        changes = read_definition(options)
        self._writer.define(self._writer.store(), changes)
        self._writer.definition.update(changes)

    def publish(
        self,
        type: str,
        data: Any = NO_DATA,
        *,
        metadata: Mapping[str, Any] | None = None,
        correlation_id: object = None,
        causation_id: object = None,
        delay: Duration | None = None,
    ) -> Event:
        """Append an event. ``data`` is any JSON, and ``{}`` if left out."""
        data = {} if data is NO_DATA else data
        entry = check_type(type), data, jsonvalue.encode(data, "data")
        return self._writer.write([entry], envelope(metadata, correlation_id, causation_id, self._producer, delay))[0]

    def publish_many(
        self,
        events: Iterable[tuple[str, Any]],
        *,
        metadata: Mapping[str, Any] | None = None,
        correlation_id: object = None,
        causation_id: object = None,
        delay: Duration | None = None,
    ) -> list[Event]:
        """Append ``(type, data)`` pairs in order. If one is refused, none is written."""
        shared = envelope(metadata, correlation_id, causation_id, self._producer, delay)
        return self._writer.write(entries_of(events), shared)

    publish_async = async_form(publish)
    publish_many_async = async_form(publish_many)

    def consumer(
        self,
        group: str,
        *,
        types: Types | None = None,
        lease: Duration | None = None,
        max_deliveries: int | None = None,
        replace: bool = False,
    ) -> Consumer:
        """A reader for a group, which its first read makes. The options that are given are stored with the group."""
        setup = {
            "types": None if types is None else read_types(types),
            "lease": None if lease is None else milliseconds(lease, "lease", positive=True),
            "max_deliveries": None if max_deliveries is None else whole(max_deliveries, "max_deliveries", 1),
            "replace": bool(replace),
        }
        given = {option: value for option, value in setup.items() if value is not None}
        return Consumer(self._writer, tidy_name(group, "group"), given)

    def __getitem__(self, group: str) -> Consumer:
        return self.consumer(group)

    __iter__ = None  # or Python would iterate by asking for the groups 0, 1, 2, ... for ever

    def subscribe(
        self, call: AnyPartialCall, *, group: str, types: Types = "*", where: Callable[[Event], object] | None = None
    ) -> None:
        """Declare that each matching event, from the oldest kept, becomes a job that gets the event first."""
        self._subscribe(call, group, read_types(types), where, from_present=False)

    def replay(self, start: int = 0, end: int | None = None, *, types: Types = "*") -> Iterator[Event]:
        """The visible events from ``start`` up to but not including ``end``, by default the present end."""
        patterns, pages = read_types(types), self._pages(start, end)
        return (event for event, now in pages if event._due <= now and matches(patterns, event.type))

    def history(self, start: int = 0, end: int | None = None) -> Iterator[Event]:
        """Like ``replay``, with the delayed events that are not visible yet."""
        return (event for event, _ in self._pages(start, end))

    def status(self) -> StreamStatus:
        return status_of(self.name, stream_store(self._writer.store()).describe(self._key))

    def lag(self, group: str) -> int:
        """How many events the group has still to finish with: for a new one, all that are kept."""
        group = tidy_name(group, "group")
        status = status_of(self.name, stream_store(self._writer.store()).describe(self._key, escape(group)))
        return status.groups[group].lag if status.groups else status.length

    def rewind(self, group: str, to: Event | int = 0) -> int:
        """Move a group, back or on, so that it reads ``to`` next, or the oldest kept. Returns its position.

        A group that is new is made there, which is how to start one at an offset.
        """
        group, to, status = tidy_name(group, "group"), offset_in(self.name, to, "to"), self.status()
        if to > status.next:
            raise ConfigurationError(f"to={to} is past the end of the stream {self.name!r}, which is at {status.next}")
        if group not in status.groups and (hint := suggest(group, status.groups)):
            made = "rewind makes the new group %r, and the stream %r keeps events for it until delete_group(%r)%s"
            log.warning(made, group, self.name, group, hint)
        streams, more = stream_store(self._writer.store()), True
        while more:
            position, more = streams.rewind(self._key, escape(group), to)
        return int(position)

    def delete_group(self, group: str) -> bool:
        """Forget a group's position, pending events and dead list. False if there was no such group."""
        return stream_store(self._writer.store()).delete_group(self._key, escape(tidy_name(group, "group")))

    def compact(self, before: Event | int | None = None, *, force: bool = False) -> int:
        """Remove the oldest events that every group has finished with, or those ``before`` an offset, and all that are
        past their retention. Only with ``force`` does it remove what a group still needs. Returns how many went."""
        limit = None if before is None else offset_in(self.name, before, "before")
        streams, total, more = stream_store(self._writer.store()), 0, True
        while more:
            removed, more = streams.compact(self._key, limit, bool(force))
            total += removed
        return total

    def __repr__(self) -> str:
        return f"Stream({self.name!r})"

    def _pages(self, start: int, end: int | None) -> Iterator[tuple[Event, int]]:
        """Each event with the time at which it was read."""
        start, end = offset_in(self.name, start, "start"), None if end is None else offset_in(self.name, end, "end")
        streams = stream_store(self._writer.store())
        while end is None or start < end:
            page = streams.read(self._key, start, EVENTS_PER_STEP if end is None else min(EVENTS_PER_STEP, end - start))
            end = page["next"] if end is None else min(end, page["next"])
            yield from ((event, page["now"]) for event in starmap(Event, page["events"]) if event.offset < end)
            start = page["events"][-1][0] + 1 if page["events"] else end

    def _subscribe(
        self, call: object, group: str, patterns: str, where: Callable[[Event], object] | None, *, from_present: bool
    ) -> None:
        if where is not None and (not callable(where) or inspect.iscoroutinefunction(where)):
            raise ConfigurationError("where must be a plain function of the event, such as lambda event: event.data")
        name = tidy_name(group, "name" if from_present else "group")
        subscription = Subscription(self._writer, name, as_call(call), patterns, where, from_present)
        declare(subscription, f"give each its own {'name' if from_present else 'group'}=")
