"""Says when a filter names something that the store does not have, since an empty answer would pass for good news."""

from __future__ import annotations

import difflib
from collections.abc import Iterable

from ..core.messages import Route
from ..jobs.queries import Filter, job_counts
from ..rooms.queries import known_rooms, with_listed_key
from ..storage.current import current_store
from .changing import found
from .output import note


def checked(where: Filter) -> Filter:
    """The filter to use for one that was typed."""
    store = current_store()
    where = with_listed_key(store, where)
    if where.task and not _has_jobs(Filter(task=where.task)):
        tasks = [each.task for each in job_counts(store)]
        _warn("task", where.task, [*tasks, *(task.rpartition(".")[2] for task in tasks)])
    if where.queue and not _has_jobs(Filter(queue=where.queue)):
        _warn("queue", where.queue, (Route.parse(each.route).queue for each in job_counts(store)))
    if where.room and not _has_jobs(Filter(room=where.room)):
        _warn("room", where.room, known_rooms(store))
    if isinstance(where.key, tuple) and not where.batch and not _has_jobs(Filter(key=where.key)):
        rooms = (room for room in known_rooms(store).values() if where.room in (None, room.name) and room.keyed)
        near = (label for room in rooms for label in room.labels_near(room.limit_of(where.key) or ""))
        _warn("key", "/".join(where.key), near)
    return where


def closest(given: str, known: Iterable[str]) -> str | None:
    """The name that was probably meant, in any case."""
    near = {name.casefold(): name for name in known}
    return next((near[name] for name in difflib.get_close_matches(given.strip().casefold(), near, n=1)), None)


def _has_jobs(where: Filter) -> bool:
    return found(where).count() > 0


def _warn(what: str, given: str, known: Iterable[str]) -> None:
    if (meant := closest(given, known)) and meant != given:
        note(f"Warning: no job in the store has the {what} {given!r}; did you mean {meant!r}?")
