"""One frame of ``later top``."""

from __future__ import annotations

import sys
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from rich.console import Group, RenderableType
from rich.progress_bar import ProgressBar
from rich.rule import Rule
from rich.text import Text

from ..api import ScheduleStatus
from ..batches.queries import BatchRecord, active_batches, condition
from ..core.broker_words import host_in_words
from ..core.messages import Route
from ..core.phrases import counted, relative, span
from ..diagnosis.queries import held_keys, unknown_tasks
from ..diagnosis.workers import LATE, queues_of
from ..jobs import queries
from ..rooms.queries import KnownRoom, known_rooms, read_each
from ..schedule.queries import upcoming_schedules
from ..storage.base import Store
from . import room_views
from .output import cell, moment, state, table

_SAMPLE = 200
"""How many batches a frame reads, however many there are."""
_MOST_HELD = 10
_MOST_DUE = 10
_ROOMY = 110
"""The width that has room for each limit in words."""
_TALL = 80
_IN_WORDS = ("limit", "state", "why")


@dataclass
class _Section:
    title: str
    headers: Sequence[str]
    rows: list[list[object]]
    empty: str


class Upcoming:
    """The schedules that fire first. Finding them reads them all, so that gets a twentieth of the time at most."""

    def __init__(self) -> None:
        self._found: list[tuple[int, ScheduleStatus]] = []
        self._fresh_until = 0.0

    def read(self) -> list[tuple[int, ScheduleStatus]]:
        if (began := time.monotonic()) >= self._fresh_until:
            self._found = upcoming_schedules(_MOST_DUE, among=sys.maxsize)
            self._fresh_until = began + 20 * (time.monotonic() - began)
        return self._found


def frame(store: Store, width: int, height: int, upcoming: Upcoming | None = None) -> RenderableType:
    now = store.now()
    troubles = [section for section in (_held(store), _unknown(store)) if section.rows]
    sections = [
        _rooms(store, now, width),
        *troubles,
        _batches(store),
        _workers(store),
        _due(store, now, upcoming or Upcoming()),
    ]
    parts: list[RenderableType] = [*_heading(store, now)]
    # A section takes a blank line, a rule and a line of headers besides its rows.
    shares = _share([len(section.rows) for section in sections], height - len(parts) - 3 * len(sections))
    for section, share in zip(sections, shares, strict=True):
        more = f" ({share} of {len(section.rows)})" if share < len(section.rows) else ""
        parts += [Text(), Rule(Text(section.title + more, "bold cyan"), align="left", style="dim")]
        rows = section.rows[:share]
        shown = table(section.headers, rows, longest=max(width // 3, width - 70))
        for column in (column for column in shown.columns if str(column.header).lower() in _IN_WORDS):
            # They give way before names and figures do: by folding on a tall screen, and otherwise by being cut.
            column.no_wrap, column.max_width = False, None
            if height < _TALL or column is not shown.columns[-1]:
                _keep_to_one_line(column.cells)
        parts.append(shown if rows else Text(section.empty, "dim"))
    return Group(*parts)


def _keep_to_one_line(cells: Iterable[object]) -> None:
    for text in cells:
        if isinstance(text, Text):
            text.no_wrap, text.overflow = True, "ellipsis"


def _share(wanted: Sequence[int], lines: int) -> list[int]:
    """Deal lines out in turn, so that one long section cannot push the others off the screen."""
    shares = [min(count, 1) for count in wanted]
    while sum(shares) < min(lines, sum(wanted)):
        shares[min((at for at, count in enumerate(wanted) if shares[at] < count), key=shares.__getitem__)] += 1
    return shares


def _heading(store: Store, now: int) -> list[Text]:
    totals = queries.totals(store, now - LATE)
    title = Text.assemble(("later top", "bold"), "  ", cell(moment(now), "dim"), "  ", cell(store.location))
    counts = Text(f"{counted(totals.unfinished, 'job')} unfinished, {totals.ended:,} ended")
    if totals.overdue:
        counts.append(f", {totals.overdue:,} overdue: see `later doctor`", "bold red")
    title.no_wrap, title.overflow = True, "ellipsis"
    return [title, counts]


def _rooms(store: Store, now: int, width: int) -> _Section:
    rooms = sorted(read_each(store, KnownRoom.document, known_rooms(store).values()), key=lambda r: -r["waiting"])
    headers, rows = list(room_views.HEADERS), [room_views.row(room, now) for room in rooms]
    if width < _ROOMY:
        del headers[1]
        rows = [[name, *rest] for name, _, *rest in rows]
    return _Section("Waiting rooms", headers, rows, "No waiting rooms")


def _held(store: Store) -> _Section:
    rows: list[list[object]] = []
    for one in held_keys(store, _MOST_HELD):
        if (status := one.status).key is None and one.level == "ok":  # its room's row says as much
            continue
        oldest = status.oldest_wait and span(status.oldest_wait.total_seconds() * 1_000)
        cause = cell(status.cause or "no free slot", {"fault": "red", "warning": "yellow", "ok": ""}[one.level])
        why = next((f"job {job} runs on {worker or 'an unknown worker'}" for job, _, worker, _ in one.holders), one.why)
        rows.append([one.room, status.label or None, cause, status.waiting, oldest or "0s", why])
    return _Section("Held keys", ["room", "key", "cause", "waiting", "oldest", "why"], rows, "")


def _unknown(store: Store) -> _Section:
    rows: list[list[object]] = [[task, Route.parse(route).queue, jobs] for task, route, jobs in unknown_tasks(store)]
    return _Section("Tasks that no worker knows", ["task", "queue", "jobs"], rows, "")


def _batches(store: Store) -> _Section:
    def row(batch: BatchRecord) -> list[object]:
        ended = batch.total - batch.pending
        bar = ProgressBar(max(batch.total, 1), ended, 20, complete_style="cyan", finished_style="dim")
        return [batch.name, state(condition(batch)), bar, ended, batch.total, batch.failed]

    batches = sorted(active_batches(store, _SAMPLE), key=lambda batch: (batch.done, -batch.created))
    headers = ["batch", "state", "progress", "ended", "total", "failed"]
    return _Section("Batches", headers, [row(batch) for batch in batches], "No batches")


def _workers(store: Store) -> _Section:
    rows: list[list[object]] = [
        [worker.name, host_in_words(worker.routes[0]) if worker.routes else None, queues_of(worker)]
        for worker in sorted(queries.live_workers(store), key=lambda worker: worker.name)
    ]
    return _Section("Workers", ["worker", "kind", "queues"], rows, "No live worker")


def _due(store: Store, now: int, upcoming: Upcoming) -> _Section:
    due = [(job.due or now, job.task, job.queue, job.key or job.id) for job in queries.upcoming_jobs(store, _MOST_DUE)]
    for when, one in upcoming.read():
        due.append((when, one.task, one.queue, f"{one.name}: {one.description}"))
    rows: list[list[object]] = [
        [cell(relative(when, now), "red" if when < now - LATE else ""), *rest]
        for when, *rest in sorted(due)[:_MOST_DUE]
    ]
    return _Section("Due next", ["when", "task", "queue", "job or schedule"], rows, "Nothing is scheduled")
