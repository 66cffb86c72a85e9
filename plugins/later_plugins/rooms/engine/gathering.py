"""The limit on which the items of ``@coalesce`` gather. ``lua/lib/gathering.lua`` is the same.

It is an item's last need, marked ``gathers``. The first item of a lane is started like any job, and *leads* a call.
The limit then holds its lanes, with that job as its ``probe``, until the job's process has taken the others. These are
its *followers*: they are charged nothing, and run under its lease.
"""

from __future__ import annotations

import math
from collections.abc import Iterable

from ...core.durations import SECOND
from ...jobs.attempts import Completion
from ...jobs.constants import MOST_BYTES
from ...jobs.engine import attempts
from ...jobs.engine.states import Jobs
from ...jobs.record import NEVER, Job
from ..constants import ITEMS_PER_STEP
from ..definition import UNSORTED
from .models import Limit, LimitRule, lane_id
from .records import RoomRecords


def ready(records: RoomRecords, limit: Limit, rules: Iterable[LimitRule], job_id: str | None) -> int:
    """When the limit lets a call go. A call is made of one lane, so items on other queues do not count."""
    leader = records.jobs.get(limit.probe) if limit.probe and limit.probe != job_id else None
    if leader and leader.lease_ends:  # so that one whose record is lost holds it no longer
        return max(leader.lease_ends, records.now + SECOND)
    job = records.jobs.get(job_id) if job_id else None
    waits = [rule.wait for rule in rules if _count(records, limit, job, rule.size) < rule.size]
    if not waits or limit.id.endswith(UNSORTED):
        return records.now
    oldest_id, since = records.tables.keys.first_parked(limit.id) or (None, records.now)
    oldest = records.jobs.get(oldest_id) if oldest_id else None
    if job and job.gathered and oldest and oldest.route != job.route:
        since = job.gathered
    return since + max(waits)


def note_parked(records: RoomRecords, limit: Limit, since: int, job: Job) -> None:
    """An item may fill its lane, or be older than the rest."""
    if since < records.now or (
        limit.routes and any(_count(records, limit, job, rule.size) == rule.size for rule in records.rules(limit))
    ):
        records.wake_lines(limit)


def _count(records: RoomRecords, limit: Limit, job: Job | None, size: int) -> int:
    """How many items could share a call with this one. It is exact only where that is ``size``."""
    if limit.waiting < size or not (job and job.parked):
        return limit.waiting
    return len(records.tables.lanes.first(lane_id(job), size + 1))


def follower_token(leader_id: str, token: str | None) -> str:
    return f"{token}+{leader_id}"


def is_orphan(jobs: Jobs, job: Job) -> bool:
    """Whether it follows a leader whose record has been lost."""
    token, _, leader_id = (job.token or "").partition("+")
    return job.lease_ends == NEVER and not ((leader := jobs.get(leader_id)) and attempts.runs_under(leader, token))


def release_followers(jobs: Jobs, leader: Job, unstarted: bool) -> None:
    """The leader's attempt is over. Those of which nothing was heard are lost, unless the call never began.

    A step loses only so many. The next one inherits the rest, with a lease that has run out.
    """
    ids, token, leader.followers = leader.followers or [], leader.token or "", None
    token, left = token if "+" in token else follower_token(leader.id, token), ITEMS_PER_STEP
    for at, job_id in enumerate(ids, start=1):
        if not ((job := jobs.get(job_id)) and attempts.runs_under(job, token)):
            continue
        if left <= 0 and not unstarted:
            job.followers, job.lease, job.lease_ends, job.graced = ids[at:] or None, leader.lease or 0, jobs.now, True
            jobs.save(job)
            return
        left -= 1
        jobs.handled += math.ceil(MOST_BYTES / ITEMS_PER_STEP)  # so that the step does not go on to lose many more
        job.lost_token = None if unstarted else token
        attempts.complete(jobs, Completion.unbegun(job.id, token) if unstarted else Completion(job.id, token, "lost"))
