"""An event, and the form in which it travels to a job."""

from __future__ import annotations

import json
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from ..core.times import to_datetime
from ..jobs.running import Running, running

OWNER = "event"
"""The kind of owner that a subscriber's job has."""

_PARCEL = "later_event"


@dataclass(repr=False)
class Event:
    """One entry of a stream. It is stored as a JSON array of these fields, up to ``producer``."""

    offset: int
    _published: int
    _due: int
    stream: str
    type: str
    data: Any
    metadata: dict[str, Any]
    correlation_id: str | None
    causation_id: str | None
    producer: str
    deliveries: int = field(default=0, compare=False)
    """How often its group has been given it, this time included; 0 if it did not come from a consumer."""

    @property
    def id(self) -> str:
        """What the events that it causes have as their ``causation_id``."""
        return f"{self.stream}:{self.offset}"

    @property
    def timestamp(self) -> datetime:
        return to_datetime(self._published)

    @property
    def due(self) -> datetime:
        """When it becomes visible: later than ``timestamp`` if it was delayed."""
        return to_datetime(self._due)

    @classmethod
    def load(cls, text: str) -> Event:
        return cls(*json.loads(text)[:10])  # a newer version may have added to the end

    def dump(self) -> str:
        head = [self.offset, self._published, self._due, self.stream, self.type, self.data, self.metadata]
        return json.dumps([*head, self.correlation_id, self.causation_id, self.producer], separators=(",", ":"))

    def as_dict(self) -> dict[str, Any]:
        """Plain JSON, with times in ISO 8601."""
        names = ("stream", "offset", "type", "data", "metadata", "correlation_id", "causation_id", "producer")
        times = {"timestamp": self.timestamp.isoformat(), "due": self.due.isoformat()}
        return {name: getattr(self, name) for name in names} | times

    @contextmanager
    def handling(self) -> Iterator[Event]:
        """Make this event the cause of whatever is published in the block."""
        token = _block.set(((self, running.get()), in_hand.get()))
        try:
            yield self
        finally:
            _block.reset(token)

    def __repr__(self) -> str:
        return f"<Event {self.id} {self.type} {self.data!r}>"


_Held = tuple[Event, Running | None]

in_hand: ContextVar[_Held | None] = ContextVar("later_event", default=None)
"""The event that a consumer is handling, and the job in which it took it."""
_block: ContextVar[tuple[_Held, _Held | None] | None] = ContextVar("later_event_block", default=None)
"""The same for a ``handling`` block, with what was in hand as it began. Only an event read since comes before it."""


def lineage(event: Event) -> tuple[str, str]:
    """The correlation and causation ids of what the event causes."""
    return event.correlation_id or event.id, event.id


def current_lineage() -> tuple[str | None, str | None]:
    held, job = in_hand.get(), running.get()
    if (block := _block.get()) and (held is None or held is block[1]):
        held = block[0]
    if held and held[1] is job:
        return lineage(held[0])
    if job and (owner := job.owned_by(OWNER)):
        return owner["correlation_id"], owner["id"]
    return None, None


class Parcel(Event, dict[str, str]):
    """An event to a waiting room's ``key``, and to any serializer a mapping that holds one piece of text.

    As text, its data is safe from serializers that give some keys a meaning, as Celery's does ``__type__``.
    """

    @classmethod
    def of(cls, event: Event) -> Parcel:
        parcel = cls(**vars(event))
        parcel[_PARCEL] = event.dump()
        return parcel

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (dict(self),)


def unwrap(argument: Any) -> Any:
    """The event that a parcel holds. Anything else stays as it is: a call may be immutable, or retried with others."""
    if isinstance(argument, dict) and argument.keys() == {_PARCEL}:
        return Event.load(argument[_PARCEL])
    return argument
