"""Counts what happens to jobs, for ``stats/`` to read. ``lua/lib/tally.lua`` is the same.

A series is ``event, bound, rooms, queue, task``, one to a line. It has a count, and the sum of the milliseconds that
were counted, each of which was at most ``bound``.
"""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterable
from typing import TYPE_CHECKING, Literal

from ...core.messages import ENDED
from ..record import HERE, NEVER, Job

if TYPE_CHECKING:
    from .records import Records

BOUNDS = (10, 100, 500, 1_000, 5_000, 15_000, 60_000, 300_000, 1_800_000, 7_200_000, 86_400_000)
MOST_SERIES = 20_000
"""Past so many, what would begin another is counted with no room, queue or task."""

PREFIX = "count:"
_HERE = str(HERE)


def count_move(records: Records, job: Job, state: str, history: str) -> None:
    """To be called before the move is added to the job's ``history``."""
    time, _, rest = history[history.rfind("\n", 0, -1) + 2 :].partition(',"')
    before, elapsed = rest.partition('"')[0], max(records.now - int(time), 0) if time.isdecimal() else 0
    if job.route != _HERE and (before == "running" or state in ENDED):
        _count_job(records, job, state if state in ENDED else "put_back", elapsed if before == "running" else None)
    if state != "running":
        return
    if job.counted:
        job.counted = False
    elif not is_unplaced(job):
        waited = elapsed if before in ("waiting", "queued") else 0
        _count_job(records, job, "passed" if job.route == _HERE else "started", waited)


def keep_start(job: Job) -> None:
    """A counter cannot go down, so a start that is taken back stands for the job's next."""
    job.counted = job.counted or not is_unplaced(job)


def count_in_rooms(records: Records, event: Literal["refused", "passed"], rooms: Iterable[str]) -> None:
    _count(records, event, None, ",".join(rooms) + "\n\n")


def is_unplaced(job: Job) -> bool:
    """It is started only to work out its key, and then again in its rooms."""
    first = job.needs[0]["limit"] if job.needs else ""
    return first.startswith("?") or first.endswith(":?")


def _count_job(records: Records, job: Job, event: str, elapsed: int | None) -> None:
    # A room that the body enters counts that turn by itself.
    rooms = [need["limit"].partition(":")[0] for need in job.needs if not need.get("entered")] if job.needs else ()
    _count(records, event, elapsed, f"{','.join(rooms)}\n{job.queue}\n{job.task}")


def _count(records: Records, event: str, elapsed: int | None, labels: str) -> None:
    counters, meta = records.tables.counters, records.meta
    bound = "" if elapsed is None else (*BOUNDS, NEVER)[bisect_left(BOUNDS, elapsed)]
    if counters.add(name := f"{PREFIX}{event}\n{bound}\n{labels}", elapsed or 0):
        return
    if (known := meta.get("series") or 0) < MOST_SERIES:
        meta.set("series", known + 1)
    elif counters.add(name := f"{PREFIX}{event}\n{bound}\n\n\n", elapsed or 0):
        return
    counters.begin(name, elapsed or 0)
