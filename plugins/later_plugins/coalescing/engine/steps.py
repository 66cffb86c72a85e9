"""The steps of ``ItemStore``. Each has its twin in ``redis/lua``. ``rooms/engine/gathering.py`` has the words."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from typing import Any

from ...core.messages import ENDED
from ...jobs.attempts import Completion, Verdict
from ...jobs.engine import attempts, tally
from ...jobs.engine.states import Jobs
from ...jobs.record import NEVER, Job, Needs
from ...jobs.replies import Rooms
from ...rooms.constants import ITEMS_PER_STEP
from ...rooms.definition import UNSORTED
from ...rooms.engine.gate import RoomGate
from ...rooms.engine.gathering import follower_token, release_followers
from ...rooms.engine.limits import OpenLimit
from ...rooms.engine.models import Limit, lane_id
from ..constants import LOSSES_BEFORE_ALONE
from ..followers import Charged


def gather(jobs: Jobs, job_id: str, token: str, have: int, most: int, most_bytes: int) -> dict[str, Any] | None:
    if (leader := _leader(jobs, job_id, token)) is None:
        return None
    if taken := jobs.all((leader.followers or [])[have:]):  # the first reply was lost
        return {"items": [_describe(jobs, job) for job in taken], "more": True}
    gate, limit = jobs.part(RoomGate), _gathering(jobs, leader)
    # Another call may have been refused since this one's start. Its items are first in the lane, and must wait.
    overtaken = leader.charged is not None and (
        limit.probe != leader.id or OpenLimit(gate.records, limit).paused_until > jobs.now
    )
    if overtaken and not have:
        attempts.complete(jobs, Completion.unbegun(job_id, token))
        return None
    taken, more = _choose(jobs, leader, 0 if overtaken else most, most_bytes)
    for job in reversed(taken):  # so that the lane finds a new first job only once
        gate.leave(job)
    for job in taken:
        _follow(jobs, job, follower_token(job_id, token))
    leader.followers = [*(leader.followers or ()), *(job.id for job in taken)] or None
    jobs.save(leader)
    if not more and limit.probe == leader.id and not limit.id.endswith(UNSORTED):
        limit.probe = None
        gate.records.wake_lines(limit)
    return {"items": [_describe(jobs, job) for job in taken], "more": more}


def charge(jobs: Jobs, job_id: str, token: str, needs: Needs) -> Charged:
    if (leader := _leader(jobs, job_id, token)) is None:
        return Charged(_moved_on(jobs, job_id))
    gate, limit = jobs.part(RoomGate), _gathering(jobs, leader)
    probe, followers, leader.followers = limit.probe, leader.followers, None
    attempts.unstart(jobs, leader)
    own, leader.needs = leader.needs, [dict(need) for need in needs[:-1]]
    allowed = gate.allows(leader)
    leader.needs.append(dict(needs[-1]))
    leader.followers = followers
    if not allowed and len(followers or ()) > ITEMS_PER_STEP:
        leader.needs = own
        attempts.start(jobs, leader, token)  # which holds the lane while they go back
        return Charged(jobs.verdict(leader), must_go_back=True)
    if not allowed:
        release_followers(jobs, leader, unstarted=True)
        jobs.proceed(leader, "sent back")
        return Charged(_verdict(jobs, leader))
    attempts.start(jobs, leader, token)
    limit.probe = probe
    oversize = gate.lines.oversize(leader)
    return Charged(jobs.verdict(leader), (oversize[0].id, oversize[2]) if oversize else None)


def put_back(
    jobs: Jobs, job_id: str, token: str, items: Sequence[Mapping[str, Any]], rooms: Rooms | None, refused: bool
) -> Verdict:
    if (leader := _leader(jobs, job_id, token)) is None:
        return _moved_on(jobs, job_id)
    jobs.gate.declare(rooms, by_worker=True)
    _forget(jobs, leader, {item["id"] for item in items})
    if refused:  # nothing may go until the leader has paused its rooms
        (limit := _gathering(jobs, leader)).probe = leader.id
        jobs.part(RoomGate).records.save(limit)
    for item in items:
        job = jobs.get(item["id"])
        if job is leader:
            attempts.unstart(jobs, leader)
            jobs.place(leader, item)
            jobs.proceed(leader)
        elif job and attempts.runs_under(job, follower_token(job_id, token)):
            _put_back(jobs, job, item, refused)
    return _verdict(jobs, leader)


def finish(jobs: Jobs, job_id: str, token: str, completions: Sequence[Completion]) -> int:
    done = 0
    for completion in completions:
        attempts.complete(jobs, completion)
        done += 1
        if jobs.over_byte_limit:
            break
    if leader := _leader(jobs, job_id, token):
        leader.served = leader.served or any(completion.state == "succeeded" for completion in completions[:done])
        _forget(jobs, leader, {completion.id for completion in completions[:done]})
    return done


def _leader(jobs: Jobs, job_id: str, token: str) -> Job | None:
    job = jobs.get(job_id)
    return job if job and attempts.runs_under(job, token) else None


def _gathering(jobs: Jobs, job: Job) -> Limit:
    return jobs.part(RoomGate).lines.needs(job)[-1][0]


def _moved_on(jobs: Jobs, job_id: str) -> Verdict:
    job = jobs.get(job_id)
    return Verdict("drop", job.state if job else "")


def _verdict(jobs: Jobs, job: Job) -> Verdict:
    return jobs.drop_verdict(job) if job.state in ENDED else jobs.verdict(job)


def _forget(jobs: Jobs, leader: Job, ids: Collection[str]) -> None:
    leader.followers = [each for each in leader.followers or () if each not in ids] or None
    jobs.save(leader)


def _choose(jobs: Jobs, leader: Job, most: int, most_bytes: int) -> tuple[list[Job], bool]:
    """The first jobs of the leader's lane, and whether the call may have more than this step gives it."""
    if leader.losses >= LOSSES_BEFORE_ALONE or most <= 0:
        return [], False
    lane, count = lane_id(leader), min(most, ITEMS_PER_STEP)
    ids = jobs.part(RoomGate).records.tables.lanes.first(lane, count)
    chosen, ended = list[Job](), False
    for job_id in ids:
        if jobs.over_byte_limit:
            return chosen, bool(chosen or ended)
        job = jobs.get(job_id)
        if not (job and job.parked and lane_id(job) == lane) or job.losses >= LOSSES_BEFORE_ALONE:
            continue
        if jobs.end_if_cannot_start(job):
            ended = True
            continue
        size = len(jobs.text(job))
        if (most_bytes := most_bytes - size) < 0:
            return chosen, False
        jobs.handled += size
        chosen.append(job)
    return chosen, len(ids) == count and len(chosen) < most and bool(chosen or ended)


def _follow(jobs: Jobs, job: Job, token: str) -> None:
    jobs.move(job, "running")
    job.introduced = None if job.known_to_host else "rerun" if job.rerun else "new"
    job.known_to_host, job.rerun, job.front, job.lost_token = True, False, False, None
    job.token, job.lease_ends = token, NEVER


def _describe(jobs: Jobs, job: Job) -> dict[str, Any]:
    """As its host knew it before this start."""
    return jobs.outbox.describe(job) | {"known_to_host": not job.introduced, "rerun": job.introduced == "rerun"}


def _put_back(jobs: Jobs, job: Job, item: Mapping[str, Any], refused: bool) -> None:
    counted = job.counted or not tally.is_unplaced(job)  # by the limits that it was taken from
    if "needs" in item:
        jobs.place(job, item)
    if not refused:
        attempts.complete(jobs, Completion(job.id, job.token or "", "returned", unstarted=True))
        job.counted = counted
        return
    postponed = job.postponed or {"times": 0, "since": jobs.now}
    job.postponed, job.front, job.state = postponed | {"times": postponed["times"] + 1}, True, "queued"
    if job.introduced:
        job.known_to_host, job.rerun = False, job.introduced == "rerun"
    jobs.proceed(job, "told to wait")
