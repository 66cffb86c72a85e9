"""Retrying or cancelling all that match: first a count, then the change, each a short share to a request.

The count leaves a *mark*: its time, and the position of the newest job then. The change takes only jobs that matched at
that mark, and no more of them than were counted.
"""

from __future__ import annotations

import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import asdict, dataclass, fields

from werkzeug.exceptions import BadRequest

from ...core.phrases import counted
from ...jobs import bulk, queries
from ...jobs.queries import Filter, Stored
from ...rooms.cancelling import cancel_sent
from ...storage.current import Runtime, runtime_of
from ..filters import given_filters, job_filter
from ..routes import Done, Page, changes, page, reads
from ..visit import Visit, whole

_SECONDS_PER_REQUEST = 0.75
_JOBS_PER_PAGE = 199


@dataclass(frozen=True)
class Action:
    name: str
    doing: str
    done: str
    only: str
    narrow: Callable[[Filter], Filter]
    steps: Callable[[Runtime, Filter, Iterable[str]], Iterator[bulk.BulkStep]]


ACTIONS = {
    "retry": Action(
        "retry",
        "Retrying",
        "Retried",
        "only a job that failed or expired can be retried",
        bulk.retryable,
        bulk.retry_steps,
    ),
    "cancel": Action(
        "cancel",
        "Cancelling",
        "Cancelled",
        "only a job that has not started can be cancelled",
        bulk.cancellable,
        bulk.cancel_steps,
    ),
}


@dataclass
class Pass:
    """How far one pass through the jobs has come. A form carries it from each request to the next."""

    time: int
    top: int
    position: int
    """How far it is from ``top``, so zero at the end. It begins with the oldest, so that retries keep their order."""
    width: int
    total: int = 0
    seen: int = 0
    changed: int = 0

    @classmethod
    def of(cls, visit: Visit) -> Pass:
        return cls(*(whole(visit.need(field.name), field.name) for field in fields(cls)))

    def pages(self, visit: Visit, where: Filter) -> Iterator[list[str]]:
        """The ids of the next jobs that matched at the mark, for as long as one request may take."""
        end = time.monotonic() + _SECONDS_PER_REQUEST
        while self.position:
            start, width = max(self.top - self.position, 0), min(self.width or 1, self.position)
            jobs, start, self.width = queries.rising_page(visit.store, where, _JOBS_PER_PAGE, start, width)
            self.position = max(self.top - start, 0)
            yield [one.job.id for one in jobs if _state_at(one, self.time) in where.states]
            if time.monotonic() >= end:
                return


@reads("/jobs/confirm")
def confirm(visit: Visit) -> Page:
    action, where = _wanted(visit)
    if visit.get("top"):
        count = Pass.of(visit)
    else:
        now, top = visit.now, queries.next_position(visit.store)
        count = Pass(now, top, top, top)
    if queries.counts_at_once(where):
        count.total, count.position = queries.count_jobs(visit.store, where), 0
    count.total += sum(map(len, count.pages(visit, where)))
    if count.position:
        return _page("counting", visit, action, count)
    return _page("confirm", visit, action, Pass(count.time, count.top, count.top, count.top, count.total))


@changes("/jobs/change-all")
def change_all(visit: Visit) -> Done:
    (action, where), work = _wanted(visit), Pass.of(visit)
    if _cancels_key(visit, action) and where.room and work.position == work.top:
        cancel_sent(visit.store, where.room, where.key)
    for ids in work.pages(visit, where):
        for step in action.steps(runtime_of(), where, ids[: max(work.total - work.seen, 0)]):
            work.seen, work.changed = work.seen + step.seen, work.changed + step.changed
        if work.seen >= work.total:
            work.position = 0
    given = given_filters(visit)
    message, detail = f"{action.done} {work.changed:,} of {counted(work.total, 'job')}.", f"The filters: {given}"
    if work.position:
        return Done(message, _page("changing", visit, action, work), detail)
    if work.changed < work.total:
        message += " The others had moved on by then."
    return Done(message, visit.url("/jobs", **given), detail)


def _wanted(visit: Visit) -> tuple[Action, Filter]:
    if (action := ACTIONS.get(visit.get("action"))) is None:
        raise BadRequest("The action is retry or cancel.")
    return action, action.narrow(job_filter(visit))


def _cancels_key(visit: Visit, action: Action) -> bool:
    """Whether all of a room or of a key is meant, which takes in the jobs that are still in the broker."""
    return action.name == "cancel" and given_filters(visit).keys() - {"key", "limit"} == {"room"}


def _state_at(found: Stored, moment: int) -> str | None:
    return next((one.state for one in reversed(queries.transitions(found)) if one.time <= moment), None)


def _page(stage: str, visit: Visit, action: Action, work: Pass) -> Page:
    given, cancels_key = given_filters(visit), _cancels_key(visit, action)
    return page("bulk", stage=stage, action=action, given=given, work=asdict(work), cancels_key=cancels_key)
