"""``later cancel``"""

from __future__ import annotations

import click

from ..api import JobHandle
from ..core.phrases import counted
from ..jobs.queries import UNSTARTED, Filter
from ..rooms.cancelling import cancel_sent
from ..rooms.queries import known_rooms
from ..storage.current import current_store
from .changing import ask, change_each, choosing_jobs, found, narrowed, with_progress
from .options import store_options
from .output import note, say
from .typos import checked

_RULE = "only a job that has not started can be cancelled"
_MOST_NAMED = 10


@click.command("cancel")
@choosing_jobs
@store_options()
def command(ids: tuple[str, ...], where: Filter | None, yes: bool) -> None:
    """Cancel jobs that have not started."""
    if not where:
        change_each(ids, JobHandle.cancel, "Cancelled", _RULE)
        return
    where = checked(where)
    jobs, rooms = narrowed(where, UNSTARTED, _RULE), _rooms_to_clear(where)
    if (total := jobs.count()) or rooms:
        if not yes:
            ask(f"Cancel {counted(total, 'job')}{', and any that are still in the broker' if rooms else ''}?")
        for room in rooms:
            cancel_sent(current_store(), room, where.key)
        say(f"Cancelled {counted(with_progress(jobs.cancel, 'Cancelling', total), 'job')}")
    else:
        say("No jobs to cancel.")
    if rooms:
        names = ", ".join(rooms[:_MOST_NAMED]) + (", ..." if rooms[_MOST_NAMED:] else "")
        note(f"Jobs that are still in the broker will be cancelled as they reach a waiting room ({names}).")
    elif _is_for_rooms(where) and not known_rooms(current_store()):
        note("No waiting room is known, so any jobs in the broker will still run: start a worker, or give --app.")
    if "running" in where.states and (running := found(where.within(["running"])).count()):
        note(f"{counted(running, 'job')} had started, and will run on.")


def _is_for_rooms(where: Filter) -> bool:
    """Of a job in the broker, a room can tell only that it is its own, and its key."""
    return where == Filter(room=where.room, key=where.key) and where != Filter()


def _rooms_to_clear(where: Filter) -> list[str]:
    if not _is_for_rooms(where):
        return []
    rooms = known_rooms(current_store()).values()
    return [room.name for room in rooms if where.room in (None, room.name) and (where.key is None or room.keyed)]
