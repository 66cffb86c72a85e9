"""The limit on which the items of ``@coalesce`` gather. ``lua/lib/gathering.lua`` is the same.

It is an item's last need, marked ``gathers``. The first item of a lane is started like any job, and *leads* a call.
The limit then holds its lanes, with that job as its ``probe``, until the job's process has taken the others. These are
its *followers*: they are charged nothing, and run under its lease.
"""

from __future__ import annotations

from collections.abc import Iterable

from ...core.durations import SECOND
from ...jobs.attempts import Completion
from ...jobs.engine import attempts
from ...jobs.engine.states import Jobs
from ...jobs.record import NEVER, Job
from .models import Limit, LimitRule
from .records import Records

UNSORTED = ":?"
"""Ends the id of the limit for items whose key has yet to be worked out. They wait for nothing but a worker."""


def ready(records: Records, limit: Limit, rules: Iterable[LimitRule], job_id: str | None) -> int:
    """When the limit lets a call go."""
    leader = records.jobs.get(limit.probe) if limit.probe and limit.probe != job_id else None
    if leader and leader.lease_ends:  # so that one whose record is lost holds it no longer
        return max(leader.lease_ends, records.now + SECOND)
    waits = [rule.wait for rule in rules if limit.waiting < rule.size]
    if not waits or limit.id.endswith(UNSORTED):
        return records.now
    return (records.tables.parked.summary(limit.id)[1] or records.now) + max(waits)


def note_parked(records: Records, limit: Limit, since: int) -> None:
    """An item may fill its gathering, or be older than the rest."""
    if since < records.now or any(limit.waiting == rule.size for rule in records.rules(limit)):
        records.wake_lines(limit)


def follower_token(leader_id: str, token: str | None) -> str:
    return f"{token}+{leader_id}"


def is_orphan(jobs: Jobs, job: Job) -> bool:
    """Whether it follows a leader whose record has been lost."""
    token, _, leader_id = (job.token or "").partition("+")
    return job.lease_ends == NEVER and not ((leader := jobs.get(leader_id)) and attempts.runs_under(leader, token))


def release_followers(jobs: Jobs, leader: Job, unstarted: bool) -> None:
    """The leader's attempt is over. Those of which nothing was heard are lost, unless the call never began."""
    ids, token, leader.followers = leader.followers or (), follower_token(leader.id, leader.token), None
    for job in jobs.all(ids):
        if attempts.runs_under(job, token):
            job.lost_token = None if unstarted else token
            attempts.complete(
                jobs, Completion.unbegun(job.id, token) if unstarted else Completion(job.id, token, "lost")
            )
