"""The limited bodies that a job is inside of. Its own start pays for the first; any other takes a turn in place."""

from __future__ import annotations

import os
import threading
from collections.abc import AsyncIterator, Callable, Iterator, Mapping, Sequence
from contextlib import asynccontextmanager, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any

from ..jobs.arguments import revived
from ..jobs.running import Running, running
from ..storage.base import retry_forever
from ..storage.threads import in_thread
from .inline_turn import InlineTurn, inline_turns
from .task_rooms import NO_ROOMS, Guard, TaskRooms

LastLook = Callable[[Sequence[Any], Mapping[str, Any]], None]


@dataclass(eq=False)
class Entry:
    """One call of a body, which pays once for all of its rooms."""

    rooms: TaskRooms = NO_ROOMS
    unpassed: list[Guard] = field(default_factory=list)
    """The body's decorators that the call has yet to go through."""
    last_look: LastLook | None = None
    """For a job: settles its start with the store, given the body's arguments. Raises if the body must not run."""
    turn: Running | None = None
    outer: Entry | None = None
    has_paid: bool = False
    has_shared: bool = False

    def expect(self, rooms: TaskRooms, last_look: LastLook | None = None) -> None:
        """Make this the entry of a job that the store has started in ``rooms``."""
        self.rooms, self.unpassed, self.last_look, self.has_paid = rooms, list(rooms.guards), last_look, True
        self.turn = running.get()

    def end(self) -> None:
        """The job gives up its slots, and whatever its worker still runs for it takes turns of its own."""
        self.rooms, self.unpassed, self.last_look, self.turn = NO_ROOMS, [], None, None


_current: ContextVar[Entry | None] = ContextVar("later_entry", default=None)
_jobs: set[Entry] = set()
os.register_at_fork(after_in_child=_jobs.clear)


@contextmanager
def in_worker() -> Iterator[Entry]:
    """Around all that a worker runs for one job, whether or not the job has a record."""
    token = _current.set(entry := Entry())
    _jobs.add(entry)
    try:
        yield entry
    finally:
        _jobs.discard(entry)
        _current.reset(token)


def current_entry() -> Entry | None:
    """``None`` outside a worker. A thread that a job has started does not inherit its context, and still counts."""
    if (entry := _current.get()) or threading.current_thread() is threading.main_thread():
        return entry
    jobs = _jobs.copy()
    return jobs.pop() if len(jobs) == 1 else Entry() if jobs else None


class Admission:
    """A call on its way through a room's decorator or, with no ``guard``, into a host's task."""

    def __init__(
        self, outer: Entry, rooms: TaskRooms, guard: Guard | None, args: Sequence[Any], kwargs: Mapping[str, Any]
    ) -> None:
        self._args, self._kwargs = args, kwargs
        if guard in outer.unpassed:
            self._entry = entry = outer
        else:
            self._entry = entry = Entry(rooms, list(rooms.guards), outer=outer)
        if guard:
            entry.unpassed.remove(guard)
        self._has_arguments = not entry.rooms.waits_for_arguments or guard is entry.rooms.guards[0]
        if guard and entry.rooms.is_method:
            self._args = args[1:]

    @contextmanager
    def blocking(self) -> Iterator[None]:
        inline = self._inline_turn()
        turn = retry_forever(lambda: inline.wait(lambda: None)) if inline else None
        try:
            with self._inside(turn):
                yield
        except BaseException as error:
            if inline and turn:
                inline.leave(turn, error)
            raise
        if inline and turn:
            inline.leave(turn)

    @asynccontextmanager
    async def awaited(self) -> AsyncIterator[None]:
        if (inline := self._inline_turn()) is None:
            with self._inside(None):
                yield
            return
        turn = await in_thread(lambda check: retry_forever(lambda: inline.wait(check)), discard=inline.leave)
        raised: BaseException | None = None
        try:
            with self._inside(turn):
                yield
        except BaseException as error:
            raised = error
            raise
        finally:
            await in_thread(lambda _: inline.leave(turn, raised))

    def _inline_turn(self) -> InlineTurn | None:
        entry, rooms = self._entry, self._entry.rooms
        if self._has_arguments and entry.last_look:
            entry.last_look(self._args, self._kwargs)
            entry.last_look = None
        if entry.has_paid or not self._has_arguments:
            return None
        entry.has_paid = True
        needs = _less_shared(entry, rooms.needs(revived(self._args), self._kwargs))
        return InlineTurn(rooms.label, rooms.definitions, needs, None, slots_held(entry)) if needs else None

    @contextmanager
    def _inside(self, turn: Running | None) -> Iterator[None]:
        if turn:
            self._entry.turn, turn.room_names = turn, self._entry.rooms.names
        entered, turns_token = (
            _current.set(self._entry),
            inline_turns.set((*inline_turns.get(), turn) if turn else inline_turns.get()),
        )
        try:
            yield
        finally:
            inline_turns.reset(turns_token)
            _current.reset(entered)


def _less_shared(entry: Entry, needs: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """A method and the one that it overrides are one start, in any limit that they have in common."""
    outer = entry.outer
    if not (outer and outer.turn and not outer.has_shared and outer.rooms.overrides(entry.rooms)):
        return needs
    outer.has_shared = True
    paid = {need["limit"] for need in outer.turn.needs}
    entry.turn = outer.turn
    return [need for need in needs if need["limit"] not in paid]


def slots_held(entry: Entry) -> dict[str, str]:
    """For each limit that the caller is inside of already, the id of the turn that holds it."""
    turns = [entry.turn, running.get(), *inline_turns.get()]
    while entry.outer:
        entry = entry.outer
        turns.append(entry.turn)
    if entry not in _jobs:  # any of them may have started this thread
        turns += [job.turn for job in _jobs.copy()]
    return {need["limit"]: turn.id for turn in turns if turn for need in turn.needs}
