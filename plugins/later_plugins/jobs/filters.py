"""Which jobs a query is about."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import get_args

from ..core.errors import ConfigurationError
from ..core.messages import JobState
from ..core.text import check_name, choice, escape, escape_key, suggest
from .constants import HERE_ROUTE
from .index import DEAD, Kind, keyed_limits, kind_of, labels_of
from .record import Job

STATES: tuple[str, ...] = get_args(JobState)
UNSTARTED = ("scheduled", "waiting", "queued")
_OTHER_NAMES = {"parked": ("waiting",), "canceled": ("cancelled",), "dead": DEAD}


@dataclass(frozen=True)
class Filter:
    """A job passes if everything that is given holds."""

    states: tuple[str, ...] = STATES
    task: str | None = None
    """A whole name, or what follows any dot in it."""
    queue: str | None = None
    tag: str | None = None
    room: str | None = None
    key: object = None
    """With ``room``, that room's key. Otherwise any room's, or ``defer``'s or, with ``batch``, a member's."""
    batch: str | None = None

    def within(self, states: Iterable[str]) -> Filter:
        return replace(self, states=tuple(state for state in states if state in self.states))

    @property
    def labels(self) -> list[str]:
        """The labels that every job which passes has."""
        key = None if self.key is None or (self.batch and not self.room) else escape_key(self.key)
        given = {"tag": self.tag, "key": key, "batch": self.batch and escape(self.batch)}
        return [f"{family}:{name}" for family, name in given.items() if name is not None]

    def allows(self, kind: Kind) -> bool:
        return (
            kind.route != HERE_ROUTE
            and (self.task is None or f".{kind.task}".endswith(f".{self.task}"))
            and self.queue in (None, kind.route.partition("|")[2])
            and self.room in (None, *kind.rooms)
        )

    def passes(self, job: Job) -> bool:
        labels = labels_of(job)
        if job.state not in self.states or not set(self.labels) <= set(labels):
            return False
        return self.allows(Kind.parse(kind_of(job))) and (self.key is None or self._has_key(job, labels))

    def _has_key(self, job: Job, labels: list[str]) -> bool:
        key = escape_key(self.key)
        if self.room:
            return f"{escape(self.room)}:{key}" in keyed_limits(job)
        return f"key:{key}" in labels or key == escape((job.owner or {}).get("key") or "")


def filter_of(
    state: str | Iterable[str] | None = None,
    task: object = None,
    queue: object = None,
    tag: object = None,
    room: object = None,
    key: object = None,
    batch: object = None,
) -> Filter:
    """From what people give: names as they type them, or the things that have those names."""
    if key is not None:
        escape_key(key)  # which refuses what cannot be a key
    if callable(task) and not hasattr(task, "name"):
        task = f"{task.__module__}.{getattr(task, '__qualname__', '')}"
    task, queue, room = (getattr(one, "name", one) if not isinstance(one, str) else one for one in (task, queue, room))
    given = {"task": task, "queue": queue, "tag": tag, "room": room, "batch": getattr(batch, "id", batch)}
    names = {what: check_name(name, what).strip() for what, name in given.items() if name is not None}
    return Filter(STATES if state is None else _states(state), key=key, **names)


def _states(given: object) -> tuple[str, ...]:
    texts = given if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    words = ",".join(map(choice, texts)).replace(",", " ").split()
    states = [state for word in words for state in _OTHER_NAMES.get(word, [word])]
    for state in states or [""]:
        if state not in STATES:
            hint = suggest(state, STATES) or f"; there are {', '.join(STATES)}"
            raise ConfigurationError(f"{state!r} is not a state{hint}")
    return tuple(state for state in STATES if state in states)
