"""What a no-op job costs on Celery with Redis, beside stock Celery. Each figure is the median of three turns.

Each contender has its own sender and one worker of two slots, prefork unless a row says otherwise.

Limited jobs are in a room that is wide open. The peer sends with ``delay()``, and checks the same limit with ``limits``
in the body. They are timed from the first send to the last job, and their CPU is that of the sender, the worker and
Redis together. Steps are timed from the first one's start to the last one's, and keep their results on both sides.
Sends are timed with the worker frozen. Unlimited jobs come from a queue that is filled all at once, and are timed
without the first tenth.
"""

import os
import statistics
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial

import psutil

from tests.support.processes import Process

from .fleet import CeleryFleet
from .support import Row, in_turns, lab, timed

JOBS, SENDS, STEPS, TURNS = 3_000, 2_000, 200, 3
POOLS = ("prefork", "threads", "solo", "gevent")


@dataclass
class _Contender:
    fleet: CeleryFleet
    worker: Process
    sender: Callable
    processes: list[psutil.Process]

    def seconds(self, work: str, count: int) -> float:
        self.fleet.forget()
        return timed(lambda: self.sender(getattr(self.fleet.tasks, work), count))

    def rate_and_cpu(self, work: str) -> tuple[float, float]:
        before, seconds = self._cpu(), self.seconds(work, JOBS)
        return JOBS / seconds, (self._cpu() - before) / JOBS * 1e6

    def steps(self) -> float:
        self.seconds("steps", STEPS)
        return _rate(self.fleet.notes("step", STEPS))

    def _cpu(self) -> float:
        return sum(sum(process.cpu_times()[:2]) for process in self.processes)


@contextmanager
def _contender(fleet: CeleryFleet, redis: Process) -> Iterator[_Contender]:
    with fleet.running(names="a") as [worker], fleet.sender() as sender:
        others = [psutil.Process(pid) for pid in (redis.pid, sender(os.getpid))]
        yield _Contender(fleet, worker, sender, worker.tree() + others)


def _rate(starts: list[tuple[float, int]]) -> float:
    return (len(starts) - 1) / (starts[-1][0] - starts[0][0])


def _limited(ours: _Contender, stock: _Contender) -> Iterator[Row]:
    ways = ((stock, "limited_by_delay"), (ours, "limited_by_delay"), (ours, "limited_in_a_batch"))
    turns = [[contender.rate_and_cpu(work) for contender, work in ways] for _ in range(TURNS)]
    theirs, *figures = ([*map(statistics.median, zip(*way, strict=True))] for way in zip(*turns, strict=True))
    for words, (rate, cpu) in zip(("by delay()", "in a batch"), figures, strict=True):
        yield Row(f"limited jobs sent {words}: rate", "/s", rate, "Celery + limits", theirs[0])
        yield Row(f"limited jobs sent {words}: CPU a job", "µs", cpu, "Celery + limits", theirs[1])


def _sends(ours: _Contender, stock: _Contender) -> Iterator[Row]:
    ours.worker.freeze()
    stock.worker.freeze()
    ways = ((stock, "send_plain"), (ours, "send_deferred"), (ours, "send_members"))
    theirs, *figures = in_turns(TURNS, *(partial(contender.seconds, work, SENDS) for contender, work in ways))
    for words, seconds in zip(("defer() with no delay", "batch.add()"), figures, strict=True):
        yield Row(f"{words}: sends", "/s", SENDS / seconds, "delay()", SENDS / theirs)


def _unlimited(*fleets: CeleryFleet) -> Iterator[Row]:
    def rate(fleet: CeleryFleet) -> float:
        fleet.forget()
        fleet.client.copy("unserved", "celery")
        return _rate(fleet.notes("start", JOBS)[JOBS // 10 :])

    for fleet in fleets:
        fleet.reset()
        for number in range(JOBS):
            fleet.tasks.plain.apply_async([number], queue="unserved")
    for pool in POOLS:
        with fleets[0].running(pool, names="a"), fleets[1].running(pool, names="a"):
            ours, theirs = in_turns(TURNS, *(partial(rate, fleet) for fleet in fleets))
        yield Row(f"unlimited no-op jobs on {pool}", "/s", ours, "a stock worker", theirs)


def run() -> Iterator[Row]:
    with lab() as place:
        fleets = CeleryFleet(place), CeleryFleet(place, "stock_app", database=1)
        with _contender(fleets[0], place.redis.process) as ours, _contender(fleets[1], place.redis.process) as stock:
            yield from _limited(ours, stock)
            steps, chained = in_turns(TURNS, ours.steps, stock.steps)
            yield Row(f"a workflow of {STEPS} steps in a row", "/s", steps, "Celery's chain", chained)
            yield from _sends(ours, stock)
        yield from _unlimited(*fleets)
