"""What needs attention, and then how work is flowing."""

from __future__ import annotations

from collections import Counter

from ...diagnosis.queries import Finding, findings
from ...jobs.queries import DEAD, job_counts, live_workers
from ...rooms.queries import known_rooms
from ...stats.queries import queue_history
from ..charts import History
from ..routes import Page, page, reads
from ..visit import Visit
from .rooms import room_rows

_MOST_ROOMS = 6
_MOST_UNFOLDED = 5


@reads("/")
def overview(visit: Visit) -> Page:
    store, history = visit.store, History(visit)
    counts, dead, parked = Counter[str](), Counter[str](), Counter[str]()
    for kind in job_counts(store):
        counts[kind.state] += kind.count
        if kind.state in DEAD:
            dead[kind.task] += kind.count
        elif kind.state == "waiting":
            parked.update(dict.fromkeys(kind.rooms, kind.count))
    rooms = known_rooms(store)
    fullest = [rooms[name] for name, _ in parked.most_common(_MOST_ROOMS) if name in rooms]
    found = [(one, _place_of(visit, one)) for one in findings(store) if one.level in ("fault", "warning")]
    found.sort(key=lambda pair: pair[0].level)
    points = queue_history(store, None, history.since)
    return page(
        "overview",
        findings=found[:_MOST_UNFOLDED],
        folded=found[_MOST_UNFOLDED:],
        dead=dead,
        counts=counts,
        workers=len(live_workers(store)),
        history=history,
        ended=history.bars(points, {"succeeded": "succeeded", "failed": "failed"}),
        waiting=history.waiting(points),
        rooms=room_rows(fullest),
    )


def _place_of(visit: Visit, finding: Finding) -> str | None:
    """The page on which to look into it, if there is one."""
    if finding.room:
        return visit.url("/rooms/room", room=finding.room, search=finding.key)
    return visit.url("/workers") if finding.check in ("pumps", "overdue", "queues", "tasks") else None
