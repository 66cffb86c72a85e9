"""From a user's values to the end of the log."""

from __future__ import annotations

import json
import os
import socket
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache, partial
from typing import Any, NamedTuple
from uuid import uuid4

from ..core import jsonvalue
from ..core.durations import Duration, milliseconds
from ..core.errors import ConfigurationError, SchemaError, SerializationError
from ..core.hosts import default_host
from ..core.text import escape
from ..jobs.publishing import claiming_if_eager
from ..storage.base import Store
from ..storage.current import Runtime, current_store
from . import subscriptions
from .constants import EVENTS_PER_STEP
from .event import Event, current_lineage
from .patterns import check_type, tidy_name
from .record import DEFAULT_STREAM
from .schemas import Rules
from .store import stream_store

_STEP_BYTES = 4 * 1024 * 1024
_SCHEMAS = ("schema", "schemas")

Entry = tuple[str, Any, str]
"""An event's type, its data, and its data as JSON."""


class Envelope(NamedTuple):
    """What the events of one call share."""

    metadata: dict[str, Any]
    correlation_id: str | None
    causation_id: str | None
    producer: str
    delay: int | None
    json: str


@lru_cache(maxsize=4)
def _process_name(pid: int) -> str:
    return f"{socket.gethostname()}:{pid}"


def _members(*values: str | None) -> str:
    """The values as they stand inside a JSON array. An event's data is encoded once, and joined to these as text."""
    return json.dumps(values, separators=(",", ":"))[1:-1]


def envelope(
    metadata: Mapping[str, Any] | None,
    correlation_id: object,
    causation_id: object,
    producer: str | None,
    delay: Duration | None,
) -> Envelope:
    if metadata is not None and not isinstance(metadata, Mapping):
        raise ConfigurationError(f"metadata must be a dict, not {type(metadata).__name__}")
    correlation, causation = current_lineage()
    producer = producer or _process_name(os.getpid())
    if correlation_id is not None:
        correlation = tidy_name(correlation_id, "correlation_id")
    if causation_id is not None:
        causation = tidy_name(causation_id, "causation_id")
    own = dict(metadata) if metadata else {}
    text = f",{jsonvalue.encode(own, 'metadata')},{_members(correlation, causation, producer)}]"
    return Envelope(
        own, correlation, causation, producer, None if delay is None else milliseconds(delay, "delay"), text
    )


def entries_of(pairs: Iterable[tuple[str, Any]]) -> list[Entry]:
    entries = []
    for index, pair in enumerate(pairs):
        if not isinstance(pair, tuple | list) or len(pair) != 2:
            raise ConfigurationError(f"publish_many takes (type, data) pairs, and item {index} is not one")
        try:
            entries.append((check_type(pair[0]), pair[1], jsonvalue.encode(pair[1], "data")))
        except (ConfigurationError, SerializationError) as error:
            raise type(error)(f"item {index}: {error}") from None
    return entries


class Writer:
    """One stream's definition in code, and what the store last said of its schemas."""

    def __init__(self, name: str, definition: Mapping[str, Any]) -> None:
        self.name, self.key, self.definition = name, escape(name), dict(definition)
        self._store: Store | None = None
        self._rules = Rules()

    def store(self) -> Store:
        """The current store, which has been given the definition."""
        store = current_store()
        if store is not self._store:
            self.enter(store)
        return store

    def enter(self, store: Store) -> None:
        if store is not self._store:
            self._rules = self.define(store, self.definition) if self.definition else Rules()
            self._store = store

    def define(self, store: Store, options: Mapping[str, Any]) -> Rules:
        limits = {name: value for name, value in options.items() if name not in _SCHEMAS}
        schemas = {name: value for name, value in options.items() if name in _SCHEMAS}
        return Rules(**stream_store(store).define(self.key, limits, schemas, uuid4().hex[:12]))

    def write(self, entries: Sequence[Entry], shared: Envelope) -> list[Event]:
        """Check every entry, then append them a step at a time."""
        store, name = self.store(), self.name
        declared = subscriptions.before_publishing(store, self.key)
        rules = self._checked(store, self._rules, entries, 0, fresh=False) if self._rules.by_types else self._rules
        metadata, correlation, causation, producer, delay, tail = shared
        events: list[Event] = []
        for chunk in _chunks(entries, len(tail)):
            flat: list[str] = []
            for kind, _, text in chunk:
                flat += kind, f"{_members(name, kind)},{text}{tail}"
            while isinstance(reply := self._append(store, rules, flat, shared), dict):
                rules = self._checked(store, self._learn(store, reply), entries, len(events), fresh=True)
            offset, now = reply
            due = now + (delay or 0)
            for kind, data, _ in chunk:
                events.append(Event(offset, now, due, name, kind, data, {**metadata}, correlation, causation, producer))
                offset += 1
        if declared:
            subscriptions.after_publishing(store, declared)
        return events

    def _append(self, store: Store, rules: Rules, flat: Sequence[str], shared: Envelope) -> Any:
        if self.key != DEFAULT_STREAM:
            return stream_store(store).append(self.key, rules.version, flat, shared.delay)
        emit = partial(stream_store(store).emit, rules.version, flat, shared.delay, shared.correlation_id)
        return claiming_if_eager(Runtime(store, default_host()), emit)

    def _learn(self, store: Store, schemas: Mapping[str, Any] | None) -> Rules:
        rules = Rules(**schemas or {})
        # A stream with no version was never defined, so the store has been wiped since this one was.
        self._rules = self.define(store, self.definition) if self.definition and not rules.version else rules
        return self._rules

    def _checked(self, store: Store, rules: Rules, entries: Sequence[Entry], start: int, *, fresh: bool) -> Rules:
        """Rules that the entries obey. Nothing is refused on the word of rules that may have been relaxed since."""
        for index in range(start, len(entries)) if rules.by_types else ():
            try:
                rules.check(self.name, entries[index][0], entries[index][2])
            except SchemaError as error:
                if not fresh:
                    latest = self._learn(store, (stream_store(store).describe(self.key) or {}).get("schemas"))
                    if latest.version != rules.version:
                        return self._checked(store, latest, entries, start, fresh=True)
                if len(entries) > 1:
                    written = f" (the schema changed after the first {start:,} were written)" if start else ""
                    error.args = (f"item {index}: {error}{written}",)
                raise
        return rules


def _chunks(entries: Sequence[Entry], overhead: int) -> Iterator[Sequence[Entry]]:
    start = size = 0
    for end, entry in enumerate(entries, 1):
        size += len(entry[2]) + overhead
        if size >= _STEP_BYTES or end - start == EVENTS_PER_STEP or end == len(entries):
            yield entries[start:end]
            start, size = end, 0
