"""Reading a stream as one of a group."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from typing import Any

from ..core.durations import Duration, milliseconds, seconds
from ..core.errors import ConfigurationError, LaterError, WaitTimeout
from ..core.text import escape
from ..jobs.running import running
from ..storage.base import LONGEST_SLEEP, Store
from .constants import EVENTS_PER_STEP
from .event import Event, in_hand
from .leases import leased, printable, spans_of
from .options import offset_in, whole
from .store import stream_store
from .writing import Writer


class EventsMissed(LaterError):
    """Events were removed by force before the group had them. It is told once, and the next read carries on."""

    def __init__(self, stream: str, group: str, count: int) -> None:
        super().__init__(stream, group, count)
        self.stream, self.group, self.count = stream, group, count

    def __str__(self) -> str:
        return (
            f"{self.count:,} event(s) were removed from the stream {self.stream!r} before the group {self.group!r} "
            "had finished with them; the next read carries on from the oldest that is kept"
        )


class DeadEvent(Event):
    reason: str
    """Why it is on the dead list."""


class Consumer:
    """Made by ``Stream.consumer``. Threads may share one."""

    def __init__(self, writer: Writer, group: str, setup: Mapping[str, Any]) -> None:
        self.stream, self.group = writer.name, group
        self._writer, self._key, self._setup = writer, (writer.key, escape(group)), setup
        self._lease: int | None = setup.get("lease")
        self._joined: Store | None = None

    def next(self, timeout: Duration | None = 0) -> Event | None:
        """The next event, or ``None`` if none comes within ``timeout``; ``None`` waits for ever.

        Until it is acknowledged, it is the cause of whatever this thread publishes.
        """
        events = self.take(1, timeout)
        if not events:
            return None
        in_hand.set((events[0], running.get()))
        return events[0]

    def take(self, count: int = 100, timeout: Duration | None = 0) -> list[Event]:
        """Up to ``count`` events, waiting up to ``timeout`` for the first."""
        whole(count, "count", 1)
        left = 0 if timeout == 0 else seconds(timeout)
        if in_hand.get():
            in_hand.set(None)
        store = self._writer.store()
        events, wait = self._gather(store, count)
        while not events and (left is None or left > 0):
            # A wait ends when an event falls due, so that a virtual clock stops there too.
            turn = min((span for span in (left, wait) if span is not None), default=None)
            events, wait = self._wait(store, count, turn)
            if turn is None:
                break
            left = None if left is None else left - turn
        return events

    def __iter__(self) -> Iterator[Event]:
        """The events that are ready, until there are none. Each is still to be acknowledged."""
        return self.follow(0)

    def follow(self, timeout: Duration | None = None) -> Iterator[Event]:
        """Events as they come, until none has come for ``timeout``."""
        while event := self.next(timeout):
            yield event

    def ack(self, *events: Event | int) -> int:
        """Finish with events, in any order. Returns how many were pending."""
        return self._settle("ack", events)

    def nack(self, *events: Event | int, delay: Duration = 0, reason: str = "it was given back") -> int:
        """Give events back, to come again after ``delay``. Those on their last delivery go to the dead list."""
        return self._settle("nack", events, milliseconds(delay, "delay"), printable(reason))

    def extend(self, *events: Event | int, lease: Duration | None = None) -> bool:
        """Start the events' leases afresh. False if any has been given to another consumer, or is finished."""
        span = self._lease if lease is None else milliseconds(lease, "lease", positive=True)
        return self._settle("extend", events, span) == len({offset_in(self.stream, each, "event") for each in events})

    def dead(self, limit: int | None = 1_000) -> list[DeadEvent]:
        """The oldest events of the dead list."""
        return list(islice(self.each_dead(), None if limit is None else whole(limit, "limit")))

    def each_dead(self, start: int = 0) -> Iterator[DeadEvent]:
        """The dead list from an offset on, a page at a time."""
        streams, start = stream_store(self._writer.store()), offset_in(self.stream, start, "start")
        while page := streams.dead(*self._key, start):
            for (offset, deliveries, reason), row in page:
                dead = DeadEvent(*row)
                dead.deliveries, dead.reason, start = deliveries, reason, offset + 1
                yield dead

    def revive(self, *events: Event | int) -> int:
        """Deliver dead events afresh: those given, or all. Returns how many."""
        return self._unbury(events, discard=False)

    def discard(self, *events: Event | int) -> int:
        """Drop dead events for good: those given, or all. Returns how many."""
        return self._unbury(events, discard=True)

    def __repr__(self) -> str:
        return f"<Consumer {self.group!r} of {self.stream!r}>"

    def _wait(self, store: Store, count: int, timeout: float | None) -> tuple[list[Event], float | None]:
        wait: float | None = None

        def look() -> list[Event] | None:
            nonlocal wait
            events, wait = self._gather(store, count)
            return events or None

        def pause() -> float:
            return min(wait or LONGEST_SLEEP, LONGEST_SLEEP)

        try:
            return store.wait_for(f"stream:{self._key[0]}", look, timeout, "an event", pause), None
        except WaitTimeout:
            return [], wait

    def _gather(self, store: Store, count: int) -> tuple[list[Event], float | None]:
        """What is ready, and the seconds until more is due."""
        streams = stream_store(store)
        events: list[Event] = []
        while True:
            setup = None if self._joined is store else self._setup
            reply = streams.take(*self._key, count - len(events), setup, self._lease, bool(events))
            if "events" not in reply:
                self._object(reply)
                continue
            self._joined = store
            events += leased(reply)
            if reply["wait"] != 0 or len(events) == count:
                return events, reply["wait"] and reply["wait"] / 1_000

    def _object(self, reply: Mapping[str, Any]) -> None:
        if "missed" in reply:
            raise EventsMissed(self.stream, self.group, reply["missed"])
        if "types" in reply:
            stored, own = (types.split("\n") for types in (reply["types"], self._setup["types"]))
            raise ConfigurationError(
                f"the group {self.group!r} reads the types {stored}, not {own}, and its consumers would skip each "
                "other's events: use another group, or change this one with replace=True"
            )
        self._joined = None  # the group has been deleted

    def _settle(
        self, action: str, events: Sequence[Event | int], delay: int | None = None, reason: str | None = None
    ) -> int:
        streams, count = stream_store(self._writer.store()), 0
        for start in range(0, len(events), EVENTS_PER_STEP):
            spans = spans_of(self.stream, events[start : start + EVENTS_PER_STEP])
            count += streams.settle(*self._key, action, spans, delay, reason)
        held = None if action == "extend" else in_hand.get()
        if held and held[0].stream == self.stream and (held[0] in events or held[0].offset in events):
            in_hand.set(None)
        return count

    def _unbury(self, events: Sequence[Event | int], *, discard: bool) -> int:
        offsets = (offset_in(self.stream, event, "event") for event in events or self.each_dead())
        streams, count = stream_store(self._writer.store()), 0
        while page := list(islice(offsets, EVENTS_PER_STEP)):
            count += streams.revive(*self._key, page, discard)
        return count
