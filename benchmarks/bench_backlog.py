"""A limited backlog of no-op Celery jobs, beside stock Celery with ``limits`` and ``retry``, and beside Docket.

Two prefork workers on a Redis broker, with two slots each unless a row gives their total. The jobs are sent with
``delay()``, then one unlimited job. Starts are timed in the task's body. "Most starts" is over any 975 ms, which allows
25 ms between the decision and the body. The quota used is the ideal time from the first start of the first window to
that of the last, over the real one. Docket has two workers of ten, as ``docket_app`` says.

On the busy fleet the room has a backlog throughout, and is watched for 10 s from when its first window is full. A start
spends one of the quota's places for a second, and the quota used is the share of the watch for which they were spent.
The busy worker has both its slots held; the standing backlog is of 50 ms jobs with no room, and outlasts the watch.

The share of starts is counted until the unlimited jobs run out, with the room's backlog already in the store.
"""

import bisect
import os
import time
import warnings
from collections.abc import Iterator

import later_celery
from later_plugins import Batch, NoWorkerWarning

from .fleet import CeleryFleet, DocketFleet, Fleet
from .support import Row, lab

PEER = "Celery + limits"
BACKLOGS = ((500, 50), (5_000, 500))
BUSY_RATE, WATCH, CHORE = 20, 10, 0.05
JOBS, HUGE = 3_000, 20_000
UNITS = {"quota used": "%", "deliveries a job": "", "pairs out of order": "%", "an unlimited job waits": "ms"}


def _figures(fleet: Fleet, count: int, rate: int) -> dict[str, float]:
    fleet.reset()
    with fleet.running(), fleet.sender() as sender:
        sent = sender(fleet.tasks.send_backlog, count)
        times, numbers = zip(*fleet.notes("start", count), strict=True)
        [(bystander, _)] = fleet.notes("bystander", 1)
    seen, inversions = [], 0
    for number in numbers:
        inversions += len(seen) - bisect.bisect(seen, number)
        bisect.insort(seen, number)
    return {
        "most": max(bisect.bisect_left(times, start + 0.975) - index for index, start in enumerate(times)),
        "quota used": 100 * (count / rate - 1) / (times[count - rate] - times[0]),
        "deliveries a job": fleet.deliveries() / count,
        "pairs out of order": 100 * inversions / (count * (count - 1) / 2),
        "an unlimited job waits": 1000 * (bystander - sent),
    }


def _idle_fleet(fleet: Fleet, peers: dict[str, Fleet]) -> Iterator[Row]:
    for count, rate in BACKLOGS:
        os.environ["BENCH_RATE"] = str(rate)
        ours, work = _figures(fleet, count, rate), f"{count:,} jobs at {rate} a second"
        theirs = {peer: _figures(other, count, rate) for peer, other in peers.items()}
        yield Row(f"{work}: most starts in a period", "", ours["most"], "the limit", rate)
        for name, unit in UNITS.items():
            yield from (Row(f"{work}: {name}", unit, ours[name], peer, theirs[peer][name]) for peer in peers)


def _from_a_backlog(fleet: CeleryFleet, slots: int) -> float:
    """The jobs are sent before the workers start, so that the sender takes none of their CPU."""
    count, rate = BACKLOGS[-1]
    os.environ["BENCH_RATE"] = str(rate)
    fleet.reset()
    for number in range(count):
        fleet.tasks.limited.delay(number)
    with fleet.running(slots=slots):
        times = [start for start, _ in fleet.notes("start", count)]
    return 100 * (count / rate - 1) / (times[count - rate] - times[0])


def _quota_used(fleet: CeleryFleet, *, busy: bool = False, backlog: bool = False, kill: bool = False) -> float:
    fleet.reset()
    with fleet.running() as workers:
        for count in (1, 2) if busy else ():
            fleet.tasks.nap.apply_async([3_600], queue="a")
            fleet.notes("nap", count)
        for number in range(BUSY_RATE * (WATCH + 10)):
            fleet.tasks.limited.delay(number)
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


def _busy_fleet(fleet: CeleryFleet, stock: CeleryFleet) -> Iterator[Row]:
    os.environ["BENCH_RATE"] = str(BUSY_RATE)
    troubles = {"busy": "beside a busy worker", "backlog": "behind a standing backlog", "kill": "after kill -9"}
    for trouble, words in troubles.items():
        ours, theirs = (_quota_used(each, **{trouble: True}) for each in (fleet, stock))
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


def run() -> Iterator[Row]:
    warnings.simplefilter("ignore", NoWorkerWarning)  # some queues are filled while their workers are stopped
    with lab() as place:
        fleet, stock = CeleryFleet(place), CeleryFleet(place, "stock_app", database=1)
        yield from _idle_fleet(fleet, {PEER: stock, "Docket": DocketFleet(place, "docket_app", database=2)})
        ours, theirs = (_from_a_backlog(each, 8) for each in (fleet, stock))
        yield Row("the same 5,000, sent beforehand to 16 slots: quota used", "%", ours, PEER, theirs)
        yield from _busy_fleet(fleet, stock)
        work = f"starts that unlimited jobs get beside {HUGE:,} in a wide-open room"
        yield Row(work, "%", _share_of_starts(fleet), "an even share", 50)
