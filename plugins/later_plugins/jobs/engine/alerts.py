"""Raises an alert in the step that causes it, for a pump to deliver. ``lua/lib/alerts.lua`` is the same.

The store has a count for each kind, and the facts of its latest few, so any number take the same space.
"""

from __future__ import annotations

import json
from typing import TYPE_CHECKING

from ...core.durations import MINUTE
from ...core.records import to_json
from ..constants import LARGE, MOST_LOSSES
from ..record import Job

if TYPE_CHECKING:
    from .records import Records

KEPT_ALERTS = 5
"""Of each kind."""

LONG_PAUSE = 5 * MINUTE
"""A provider that holds a limit for so long raises an alert."""

PREFIX = "alerts:"
_DEATHS = ("Lost", "WorkerLostError")
"""The failures by which hosts report that a job's process died."""


def raise_alert(
    records: Records,
    kind: str,
    *,
    job: Job | None = None,
    job_id: str | None = None,
    limit: str | None = None,
    queue: str | None = None,
    until: int | None = None,
    detail: str | None = None,
) -> None:
    number = (records.meta.get(PREFIX + kind) or 0) + 1
    facts = {
        "number": number,
        "time": records.now,
        "job": job_id,
        "limit": limit,
        "queue": queue,
        "until_time": until,
        "detail": detail,
    }
    if job:
        limits = [need["limit"] for need in job.needs or ()] or [None]
        keyed = next((each for each in limits if each and not each.endswith(":")), limits[0])
        facts |= {"job": job.id, "task": job.task, "queue": job.queue, "limit": limit or keyed}
    records.meta.set(PREFIX + kind, number)
    records.meta.set(f"{PREFIX}{kind}:{number % KEPT_ALERTS}", to_json({n: v for n, v in facts.items() if v}))


def alert_of_ending(records: Records, job: Job, ran: bool, seen: bool, failure: str | None) -> None:
    """For a job that has failed or expired. A failure of its body is its host's to report."""
    reason = json.loads(failure) if failure and len(failure.encode()) <= LARGE else {}
    if job.state == "expired":
        raise_alert(records, "expired", job=job)
    elif ran and reason.get("type") == "TimeLimitExceeded" and job.losses < MOST_LOSSES:
        return  # an item of a coalesced call, which has timed out as any job may
    elif not (ran and seen) or reason.get("type") in _DEATHS:
        detail = f"{reason.get('type', '')}: {reason.get('message', '')}" if reason else None
        raise_alert(records, "lost" if ran else "failed_unrun", job=job, detail=detail)


def alert_of_pause(records: Records, limit: str, before: int, until: int) -> None:
    """For a provider's hold on a limit. The calls that were in flight repeat it, and raise no more."""
    if until - records.now >= LONG_PAUSE and until - before >= LONG_PAUSE // 2:
        raise_alert(records, "long_pause", limit=limit, until=until)
