"""The step of a caller who waits in place. Its twin is ``lua/poll_turn.lua``."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ...jobs.attempts import Verdict
from ...jobs.engine import attempts, timers
from ...jobs.engine.states import Jobs
from ...jobs.record import HERE, Draft, Job
from ...jobs.takings import ready_topic
from ..constants import CALLER_BUDGET, MOST_CALLERS_STARTED
from .gate import RoomGate


def poll_turn(jobs: Jobs, draft: Draft, token: str) -> tuple[Verdict, int]:
    """The draft's ``inside`` names the running job that asks, and says whether it ``stays`` if it has to wait."""
    records, here, inside = jobs.part(RoomGate).records, str(HERE), draft.get("inside") or {"stays": True}
    jobs.gate.declare(draft["rooms"], by_worker=True, renew=True)
    turn = jobs.get(draft["id"])
    if had_turn := turn is not None and turn.state == "running":
        attempts.unstart(jobs, turn, quietly=True)
    if turn is None:
        turn = jobs.create({name: value for name, value in draft.items() if name != "inside"})
        had_turn = _inherit(jobs, turn, inside)
    turn.deadline = jobs.now + jobs.lease
    jobs.save(turn)
    if turn.state != "waiting":
        attempts.start_or_line_up(jobs, turn, token, had_turn=had_turn)
    if turn.state == "waiting":
        next_time = timers.do_due(jobs, CALLER_BUDGET)
    else:
        next_time = jobs.now
        records.forget_idle(CALLER_BUDGET)
    for _ in range(MOST_CALLERS_STARTED):
        if turn.state != "waiting" or (first := jobs.gate.next(here, ())) is None:
            break
        attempts.start(jobs, first[0], token)
        if first[0] is not turn:
            jobs.notify(ready_topic(here))
    if turn.state == "waiting" and not inside["stays"]:
        jobs.cancel(turn)
        for room in map(records.room, draft["rooms"]):
            room.entered = True
            records.save(room)
    return jobs.verdict(turn), max(min(next_time, jobs.gate.due(here)) - jobs.now, 0)


def _inherit(jobs: Jobs, turn: Job, inside: Mapping[str, Any]) -> bool:
    """Give a new turn its job's place in line. True if the job was started with this turn in hand."""
    job = jobs.get(inside["id"]) if "id" in inside else None
    if not (job and job.turns and attempts.runs_under(job, inside["token"])):
        return False
    if not inside["stays"]:  # two that wait may not share a place
        turn.place = job.place
    if job.turns.get("limit") != (turn.needs or [{}])[0].get("limit"):
        return False
    del job.turns["limit"]
    # The charge is made again now, since the limit is about the call, and the body may have taken long to come to it.
    if held := [need for need in job.needs or () if need.get("entered")]:
        jobs.gate.undo(Job(job.id, job.task, job.route, needs=held, charged=job.charged), quietly=True)
        job.needs = [need for need in job.needs or () if not need.get("entered")] or None
        job.charged = job.charged if job.needs else None
    jobs.save(job)
    turn.front = True
    return True
