"""What a room's status is worked out from. It changes nothing. The twin is ``lua/query_figures.lua``."""

from __future__ import annotations

import math
from collections.abc import Sequence
from operator import itemgetter
from typing import Any

from ...jobs.engine.states import Jobs
from ...jobs.record import HERE, Job
from ..constants import UNIT
from .gate import RoomGate
from .limits import OpenLimit
from .models import Limit
from .records import RoomRecords

Figures = dict[str, Any]
_STOPS = ("paused", "retry_after", "breaker")


def figures(jobs: Jobs, room: str, limits: Sequence[str], rules: dict[str, Any], totals: bool) -> Figures:
    """``rules`` stand in if no worker declares the room. With ``totals``, the store adds how many jobs wait."""
    records = jobs.part(RoomGate).records
    jobs.checking = records.read_only = True
    whole = records.room(room)
    whole.rules = whole.rules or rules
    found = {name: getattr(whole, name) for name in ("rules", "override", "paused", "refused", "running", "pace")}
    if totals:
        first = records.tables.keys.first_parked(room)
        found["since"] = first and first[1]
    return found | {"now": jobs.now, "limits": [_of_limit(records, records.limit(one)) for one in limits]}


def _of_limit(records: RoomRecords, limit: Limit) -> Figures:
    opened, first = OpenLimit(records, limit), records.tables.keys.first_parked(limit.id)
    job = records.jobs.get(first[0]) if first else None
    slots = [rule.concurrency - limit.running for rule in opened.rules if rule.concurrency]
    starts, backlog, windows = *_to_start(records, limit, job), []
    for rule in opened.timed:
        # When the part of the backlog that does not make whole windows could go.
        rest = (backlog - 1) % rule.capacity + 1
        sizes = {"times": rule.times, "period": rule.period, "capacity": rule.capacity, "rest": rest}
        windows.append(sizes | {"used": opened.window(rule).used(), "ready": opened.room_for(rule, rest)})
    return {
        **{name: getattr(limit, name) for name in ("id", "waiting", "running", "override", "pace")},
        "starts": starts,
        "backlog": backlog,
        **opened.learned(),
        **_hold(records, limit, opened, job),
        "since": first and first[1],
        "own_pause": limit.paused,
        "paused": max([opened.paused_until, *(limit.open for rule in opened.rules if rule.failures)]),
        "slots": min(slots, default=None),
        "observed": min((s["remaining"] for s in limit.observed if s["expires"] > records.now), default=None),
        "windows": sorted(windows, key=itemgetter("period", "times", "capacity", "used", "ready")),
    }


def _to_start(records: RoomRecords, limit: Limit, job: Job | None) -> tuple[int, int]:
    """How many starts its jobs take, and their cost. Coalesced items are taken to fill calls as the oldest's do."""
    needs = (job and job.needs) or [{}]
    if "gathers" not in needs[-1]:
        return limit.waiting, limit.backlog
    gathering = records.limit(needs[-1]["limit"])
    rules, items = records.room_of(gathering).rules.values(), max(gathering.waiting, 1)
    calls = math.ceil(items / max((rule.get("size", 1) for rule in rules), default=1))
    starts = math.ceil(limit.waiting * calls / items)
    if any(limit.room in rule.get("cost_by_item", ()) for rule in rules):
        return starts, limit.backlog
    return starts, limit.backlog // max(limit.waiting, 1) * starts


def _hold(records: RoomRecords, limit: Limit, opened: OpenLimit, job: Job | None) -> Figures:
    """What holds the job that has waited longest, or else a job of one unit."""
    if job is None:
        until, cause = opened.hold(None, UNIT, 1)
        return {"cause": cause, "until": until}
    costs = {need["limit"]: need["cost"] for need in job.needs or ()}
    (until, cause), holder = opened.hold(job.id, costs.pop(limit.id, UNIT), 1), None
    for other, cost in ((records.limit(each), cost) for each, cost in costs.items()):
        # One tenant's trouble is not that of a room which all tenants share.
        if (holder or cause not in _STOPS) and (limit.keyed or not other.keyed):
            its_until, its_cause = OpenLimit(records, other).hold(job.id, cost, 1)
            if its_until > until:
                until, cause, holder = its_until, its_cause, other.id
    if not cause and (job.set_aside or not (job.route == str(HERE) or records.jobs.outbox.workers(job.route))):
        cause = "no_worker"
    unknown_task = job.task if job.set_aside else None
    return {"cause": cause, "until": until, "held_by": holder, "route": job.route, "unknown_task": unknown_task}
