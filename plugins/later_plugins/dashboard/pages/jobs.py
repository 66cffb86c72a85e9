"""Finding jobs, and one job with what holds it."""

from __future__ import annotations

from collections import Counter
from datetime import datetime
from urllib.parse import unquote

from werkzeug.exceptions import NotFound

from ...core import resultjson
from ...core.messages import ENDED
from ...core.phrases import counted
from ...core.text import check_name
from ...diagnosis.queries import arguments_of, arguments_of_each, owner_of, worker_of
from ...diagnosis.workers import is_served
from ...jobs import queries
from ...jobs.queries import STATES, Filter, Job, Stored
from ...rooms.queries import Hold, hold_on, key_of, known_rooms, label_of
from ...storage.current import runtime_of
from ..filters import FIELDS, given_filters, job_filter
from ..routes import MOST_COUNTED, ROWS, Done, Page, changes, page, reads
from ..visit import Visit
from .bulk import ACTIONS, Action

_MOST_SUGGESTIONS = 200
_OWNERS = {
    "batch": ("/batches/batch", "id"),
    "workflow run": ("/workflows/run", "id"),
    "schedule": ("/schedules", "search"),
}


@reads("/jobs")
def listing(visit: Visit) -> Page:
    where, start = job_filter(visit), visit.number("from")
    found = queries.job_page(visit.store, where, ROWS, str(start) if start else None)
    kinds, workers = queries.job_counts(visit.store), queries.live_workers(visit.store)
    counts: Counter[str] = Counter()
    for kind in kinds:
        counts[kind.state] += kind.count if where.allows(kind.kind) else 0
    names = {
        "task": {kind.task for kind in kinds},
        "queue": {kind.queue for kind in kinds},
        "room": {room for kind in kinds for room in kind.rooms},
    }
    # Of the jobs on other pages, the counts can at least rule some states out.
    possible = {one.job.state for one in found.jobs}.union(+counts if found.cursor or start else ())
    return page(
        "jobs",
        rows=[(one, queries.transitions(one)[-1].time, _hold(visit, one)) for one in found.jobs],
        arguments=arguments_of_each(visit.store, (one.job for one in found.jobs)),
        unserved={route for route in {one.job.route for one in found.jobs} if not is_served(route, workers)},
        running_on={one.job.id: worker_of(one.job, workers) for one in found.jobs if one.job.state == "running"},
        more=found.cursor,
        given=given_filters(visit),
        fields=FIELDS[1:],
        states=STATES,
        chosen=where.states,
        counts=None if where.labels else counts,
        suggestions={field: sorted(values)[:_MOST_SUGGESTIONS] for field, values in names.items()},
        actions=[action for action in ACTIONS.values() if possible & {*action.narrow(where).states}],
    )


@reads("/jobs/job")
def one(visit: Visit) -> Page:
    store, name = visit.store, check_name(visit.need("id"), "a job's id")
    if (found := queries.job_by_id_or_key(store, name.strip())) is None:
        raise NotFound(f"There is no job {name}. Its record may have expired; a job sent with no room never has one.")
    job, workers, owner = found.job, queries.live_workers(store), owner_of(found.job)
    path, field = _OWNERS.get(owner["kind"] if owner else "", ("", ""))
    return page(
        "job",
        found=found,
        job=job,
        ended=job.state in ENDED,
        hold=(hold := _hold(visit, found)),
        drains_at=_drains_at(visit, job, hold) if hold and not hold.until and hold.ahead == MOST_COUNTED else None,
        served=is_served(job.route, workers),
        worker=worker_of(job, workers),
        rooms=_rooms_of(visit, job),
        owner=owner,
        owner_url=owner and path and visit.url(path, **{field: owner["id"]}),
        arguments=arguments_of(store, job),
        result=resultjson.decode(found.value or "null"),
        timeline=queries.transitions(found),
        actions=[action for action in ACTIONS.values() if job.state in action.narrow(Filter()).states],
    )


@changes("/jobs/retry")
def retry(visit: Visit) -> Done:
    return _change(visit, ACTIONS["retry"])


@changes("/jobs/cancel")
def cancel(visit: Visit) -> Done:
    return _change(visit, ACTIONS["cancel"])


def _change(visit: Visit, action: Action) -> Done:
    """The job in the address, or those that were ticked. Their ids are quoted, as a form would rewrite a line break."""
    named = [visit.get("id")] if visit.get("id") else map(unquote, visit.form.get("job", ()))
    ids = list(dict.fromkeys(check_name(each, "a job's id") for each in named))
    changed = sum(step.changed for step in action.steps(runtime_of(), Filter(), ids))
    message = f"{action.done} {counted(changed, 'job')}."
    if changed < len(ids):
        message += f" {counted(len(ids) - changed, 'job')} stayed as before, since {action.only}."
    back = visit.url("/jobs/job", id=ids[0]) if visit.get("id") else visit.url("/jobs", **given_filters(visit))
    return Done(message, back, f"Asked for: {', '.join(ids)}")


def _hold(visit: Visit, found: Stored) -> Hold | None:
    return hold_on(visit.store, found.job, most=MOST_COUNTED) if found.job.state == "waiting" else None


def _rooms_of(visit: Visit, job: Job) -> list[tuple[str, str]]:
    """The words for each room that it needs, with its key there, and the address of their page."""
    rooms, found = known_rooms(visit.store).values(), []
    for limit in (need["limit"] for need in job.needs or ()):
        for name in (room.name for room in rooms if room.has(limit)):
            key = label_of(key_of(limit))
            url = visit.url("/rooms/room", room=name, limit=limit if key else None)
            found.append((f"{name}, key {key}" if key else name, url))
    return found


def _drains_at(visit: Visit, job: Job, hold: Hold) -> datetime | None:
    """When the last job of its line should start, for one that is too far back for its own time to be worked out."""
    if (room := known_rooms(visit.store).get(hold.room or "")) is None:
        return None
    limits = (need["limit"] for need in job.needs or () if need["limit"].startswith(f"{room.id}:"))
    return room.status(next(limits, None)).drains_at
