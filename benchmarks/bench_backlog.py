"""A limited backlog of no-op Celery jobs, beside Celery with ``limits`` and ``retry``.

Two prefork workers on a Redis broker, with two slots each unless a row gives their total. The jobs are sent with
``delay()``, then one unlimited job. Starts are timed in the task's body. "Most starts" is over any 975 ms, which allows
25 ms between the decision and the body. The quota used is the ideal time from the first start of the first window to
that of the last, over the real one.

On the busy fleet the room has a backlog throughout, and is watched for 20 s from when its first window is full. A start
spends one of the quota's places for a second, and the quota used is the share of the watch for which they were spent.
The busy worker has both its slots held; the standing backlog is of 50 ms jobs with no room, and outlasts the watch.

The share of starts is counted until the unlimited jobs run out, with the room's backlog already in the store. A rate is
of a queue that was filled while the workers were stopped, without its first tenth, and is the median of three turns.
"""

import bisect
import os
import time
import warnings
from collections.abc import Iterator
from functools import partial

import later_celery
from later_plugins import Batch, NoWorkerWarning

from .fleet import CeleryFleet
from .support import Row, in_turns, lab

PEER = "Celery + limits"
BACKLOGS = ((500, 50), (5_000, 500))
BUSY_RATE, WATCH, CHORE = 20, 20, 0.05
JOBS, HUGE, TURNS = 5_000, 50_000, 3
POOLS = ("prefork", "threads", "solo", "gevent")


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


def _idle_fleet(fleet: CeleryFleet) -> Iterator[Row]:
    for count, rate in BACKLOGS:
        os.environ["BENCH_RATE"] = str(rate)
        fleet.reset()
        with fleet.running():
            ours, theirs = (_figures(fleet, task, count, rate) for task in (fleet.tasks.parked, fleet.tasks.retried))
        work = f"{count:,} jobs at {rate} a second"
        yield Row(f"{work}: most starts in a period", "", ours["most"], "the limit", rate)
        yield Row(f"{work}: quota used", "%", ours["quota"], PEER, theirs["quota"])
        yield Row(f"{work}: deliveries a job", "", ours["deliveries"], PEER, theirs["deliveries"])
        yield Row(f"{work}: pairs out of order", "%", ours["order"], PEER, theirs["order"])
        yield Row(f"{work}: an unlimited job waits", "ms", ours["bystander"], PEER, theirs["bystander"])


def _from_a_backlog(fleet: CeleryFleet, task, slots: int) -> float:
    """The jobs are sent before the workers start, so that the sender takes none of their CPU."""
    count, rate = BACKLOGS[-1]
    os.environ["BENCH_RATE"] = str(rate)
    fleet.reset()
    for number in range(count):
        task.delay(number)
    with fleet.running(slots=slots):
        times = [start for start, _ in fleet.notes("start", count)]
    return 100 * (count / rate - 1) / (times[count - rate] - times[0])


def _quota_used(fleet: CeleryFleet, task, *, busy: bool = False, backlog: bool = False, kill: bool = False) -> float:
    fleet.reset()
    with fleet.running() as workers:
        for count in (1, 2) if busy else ():
            fleet.tasks.nap.apply_async([3_600], queue="a")
            fleet.notes("nap", count)
        for number in range(BUSY_RATE * (WATCH + 10)):
            task.delay(number)
        fleet.notes("start", BUSY_RATE)
        opens = time.time()
        closes = opens + WATCH
        if kill:
            workers[0].kill()
        for _ in range(int(1.5 * 4 * WATCH / CHORE) if backlog else 0):
            fleet.tasks.nap.delay(CHORE)
        time.sleep(max(closes - time.time(), 0))
    spent = (min(start + 1, closes) - max(start, opens) for start, _ in fleet.notes("start"))
    return 100 * sum(max(span, 0) for span in spent) / (BUSY_RATE * WATCH)


def _busy_fleet(fleet: CeleryFleet) -> Iterator[Row]:
    os.environ["BENCH_RATE"] = str(BUSY_RATE)
    troubles = {"busy": "beside a busy worker", "backlog": "behind a standing backlog", "kill": "after kill -9"}
    for trouble, words in troubles.items():
        ours, theirs = (
            _quota_used(fleet, task, **{trouble: True}) for task in (fleet.tasks.parked, fleet.tasks.retried)
        )
        yield Row(f"quota of {BUSY_RATE} a second used {words}", "%", ours, PEER, theirs)


def _share_of_starts(fleet: CeleryFleet) -> float:
    fleet.reset()
    with Batch() as batch:
        batch.extend(later_celery.call(fleet.tasks.open_gate, number, "limited") for number in range(HUGE))
    for number in range(JOBS):
        fleet.tasks.plain.delay(number)
    with fleet.running():
        last = fleet.notes("start", JOBS)[-1][0]
    return 100 * JOBS / (JOBS + sum(start <= last for start, _ in fleet.notes("limited")))


def _rate_through(fleet: CeleryFleet, task, pool: str = "prefork") -> float:
    fleet.reset()
    for number in range(JOBS):
        task.delay(number)
    with fleet.running(pool):
        starts = fleet.notes("start", JOBS)[JOBS // 10 :]
    return (len(starts) - 1) / (starts[-1][0] - starts[0][0])


def _unlimited_jobs(fleet: CeleryFleet, stock: CeleryFleet) -> Iterator[Row]:
    work = f"starts that unlimited jobs get beside {HUGE:,} in a wide-open room"
    yield Row(work, "%", _share_of_starts(fleet), "an even share", 50)
    for pool in POOLS:
        ours, theirs = in_turns(TURNS, *(partial(_rate_through, one, one.tasks.plain, pool) for one in (fleet, stock)))
        yield Row(f"unlimited no-op jobs on {pool}", "/s", ours, "a stock worker", theirs)
    tasks = (fleet.tasks.open_gate, fleet.tasks.plain)
    gated, bare = in_turns(TURNS, *(partial(_rate_through, fleet, task) for task in tasks))
    yield Row("no-op Celery jobs behind an open gate", "/s", gated, "no gate", bare)


def run() -> Iterator[Row]:
    warnings.simplefilter("ignore", NoWorkerWarning)  # some queues are filled while their workers are stopped
    with lab() as place:
        fleet = CeleryFleet(place)
        yield from _idle_fleet(fleet)
        ours, theirs = (_from_a_backlog(fleet, task, 8) for task in (fleet.tasks.parked, fleet.tasks.retried))
        yield Row("the same 5,000, sent beforehand to 16 slots: quota used", "%", ours, PEER, theirs)
        yield from _busy_fleet(fleet)
        yield from _unlimited_jobs(fleet, CeleryFleet(place, "stock_app", database=1))
