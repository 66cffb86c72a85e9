"""Recurring jobs."""

from __future__ import annotations

from contextlib import suppress

from ...api import JobNotFound, Schedule, ScheduleStatus
from ...schedule.queries import schedule_page
from ..routes import ROWS, Done, Page, changes, page, reads
from ..visit import Visit


@reads("/schedules")
def listing(visit: Visit) -> Page:
    found, more = schedule_page(ROWS, visit.get("from"), visit.get("search").strip())
    return page("schedules", rows=[(one, _last_state(one)) for one in found], more=more)


@changes("/schedules/pause")
def pause(visit: Visit) -> Done:
    (schedule := _schedule(visit)).pause()
    return _done(visit, f"Paused the schedule {schedule.name}.")


@changes("/schedules/resume")
def resume(visit: Visit) -> Done:
    (schedule := _schedule(visit)).resume()
    return _done(visit, f"Resumed the schedule {schedule.name}.")


@changes("/schedules/run")
def run(visit: Visit) -> Done:
    if (schedule := _schedule(visit)).run_now():
        return _done(visit, f"Asked for a run of the schedule {schedule.name}.")
    return _done(visit, f"Did not run the schedule {schedule.name}: its last run is unfinished, and may not overlap.")


def _last_state(schedule: ScheduleStatus) -> str | None:
    with suppress(JobNotFound):
        return schedule.last_job.status() if schedule.last_job else None
    return None


def _schedule(visit: Visit) -> Schedule:
    return Schedule(visit.need("name"), broker=visit.get("broker") or None)


def _done(visit: Visit, message: str) -> Done:
    return Done(message, visit.url("/schedules", **{name: visit.get(name) for name in ("search", "from")}))
