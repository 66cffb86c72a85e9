"""A limited backlog of no-op Celery jobs, beside Celery with ``limits`` and ``retry``.

Two prefork workers of two, on a Redis broker. The jobs are sent with ``delay()``, then one unlimited job. Starts are
timed in the task's body. "Most starts" is over any 975 ms, which allows 25 ms between the decision and the body. The
quota used is the ideal time from the first start of the first window to that of the last, over the real one.
"""

import bisect
import os
import time
from collections.abc import Iterator

from .fleet import CeleryFleet
from .support import Row, lab

PEER = "Celery + limits"


def _figures(fleet: CeleryFleet, task, count: int, rate: int) -> dict[str, float]:
    fleet.forget()
    for number in range(count):
        task.delay(number)
    sent = time.time()
    fleet.tasks.plain.delay(0, "bystander")
    times, numbers = zip(*fleet.notes("start", count), strict=True)
    seen, inversions = [], 0
    for number in numbers:
        inversions += len(seen) - bisect.bisect(seen, number)
        bisect.insort(seen, number)
    return {
        "most": max(bisect.bisect_left(times, start + 0.975) - index for index, start in enumerate(times)),
        "quota": 100 * (count / rate - 1) / (times[count - rate] - times[0]),
        "deliveries": len(fleet.notes("delivery")) / count,
        "order": 100 * inversions / (count * (count - 1) / 2),
        "bystander": 1000 * (fleet.notes("bystander", 1)[0][0] - sent),
    }


def _rate_through(fleet: CeleryFleet, task, count: int = 5_000) -> float:
    """Jobs a second, from a queue that was filled while the workers were stopped."""
    fleet.forget()
    for number in range(count):
        task.delay(number)
    with fleet.running():
        starts = fleet.notes("start", count)
    return (count - 500) / (starts[-1][0] - starts[499][0])


def run() -> Iterator[Row]:
    with lab() as place:
        fleet = CeleryFleet(place)
        for count, rate in ((500, 50), (5_000, 500)):
            os.environ["BENCH_RATE"] = str(rate)
            fleet.tasks.app.backend.client.flushdb()  # or the last definition, being stricter, would hold for a while
            with fleet.running():
                ours, theirs = (
                    _figures(fleet, task, count, rate) for task in (fleet.tasks.parked, fleet.tasks.retried)
                )
            work = f"{count:,} jobs at {rate} a second"
            yield Row(f"{work}: most starts in a period", "", ours["most"], "the limit", rate, at_most=1)
            yield Row(f"{work}: quota used", "%", ours["quota"], "all of it", 100, at_least=0.97)
            yield Row(f"{work}: deliveries a job", "", ours["deliveries"], PEER, theirs["deliveries"])
            yield Row(f"{work}: pairs out of order", "%", ours["order"], PEER, theirs["order"])
            yield Row(
                f"{work}: an unlimited job waits", "ms", ours["bystander"], PEER, theirs["bystander"], at_most=0.5
            )
        gated, bare = (_rate_through(fleet, task) for task in (fleet.tasks.open_gate, fleet.tasks.plain))
        yield Row("no-op Celery jobs behind an open gate", "/s", gated, "no gate", bare, at_least=0.85)
