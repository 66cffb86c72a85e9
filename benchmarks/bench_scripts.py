"""What a limited job costs Redis, on real Celery workers: time in scripts, and memory.

Time is the server's own count for EVALSHA, over all that senders, workers and pumps ask, less what idle workers ask in
the same time. Memory is the growth of ``used_memory`` without scripts and connections, so every index is in it.
"""

import time
from collections.abc import Callable, Iterator
from functools import partial

from later_celery import Batch, call
from tests.support.waiting import wait_until

from .fleet import CeleryFleet
from .support import Row, in_turns, lab, timed

TIMED, WEIGHED, ENTERED = 300, 1_000, 1_000


class Bench:
    def __init__(self, fleet: CeleryFleet) -> None:
        self._fleet, self._tasks, self._client = fleet, fleet.tasks, fleet.client
        self._idle = 0.0

    def delay(self, task, count: int, **options) -> None:
        for number in range(count):
            task.apply_async([number], **options)

    def batch(self, count: int) -> None:
        with Batch() as batch:
            batch.extend(call(self._tasks.ours, number) for number in range(count))

    def drain(self, send: Callable[[int], object], count: int) -> None:
        self._fleet.forget()
        send(count)
        self._fleet.notes("start", count)
        wait_until(lambda: not self._tasks.room.status().running)

    def measure_idle(self) -> None:
        before = self._script_time()
        time.sleep(2)
        self._idle = (self._script_time() - before) / 2

    def script_time(self, send: Callable[[int], object]) -> float:
        """Microseconds a job."""
        before, seconds = self._script_time(), timed(lambda: self.drain(send, TIMED))
        return (self._script_time() - before - self._idle * seconds) / TIMED

    def growth(self, work: Callable[[], object]) -> float:
        """Bytes a job."""
        before = self._memory()
        work()
        return (self._memory() - before) / WEIGHED

    def park(self, send: Callable[[int], object]) -> None:
        self._tasks.room.pause()
        send(WEIGHED)
        wait_until(lambda: self._tasks.room.status().waiting == WEIGHED, 120)

    def _memory(self) -> int:
        memory = self._client.info("memory")
        return memory["used_memory"] - memory["used_memory_scripts"] - memory["mem_clients_normal"]

    def _script_time(self) -> int:
        return self._client.info("commandstats")["cmdstat_evalsha"]["usec"]


def _entering(tasks) -> Row:
    def enter() -> None:
        with tasks.room.enter():
            pass

    def rate(decide: Callable[[], object]) -> float:
        return ENTERED / timed(lambda: [decide() for _ in range(ENTERED)])

    ours, theirs = in_turns(3, partial(rate, enter), partial(rate, partial(tasks.limiter.hit, tasks.limit, "api")))
    return Row("enter() on Redis", "/s", ours, "limits", theirs)


def run() -> Iterator[Row]:
    with lab() as place:
        fleet = CeleryFleet(place, "scripts_app")
        bench, tasks = Bench(fleet), fleet.tasks
        ways = {"sent by delay()": partial(bench.delay, tasks.ours), "sent in a batch": bench.batch}
        peer = partial(bench.delay, tasks.theirs)
        with fleet.running():
            for send in (peer, *ways.values()):  # so that every script is loaded
                bench.drain(send, 20)
            tasks.room.pause()
            tasks.room.resume()
            bench.measure_idle()
            decision, *times = in_turns(3, *(partial(bench.script_time, send) for send in (peer, *ways.values())))
            for way, ours in zip(ways, times, strict=True):
                yield Row(f"time in scripts for a limited job {way}", "µs", ours, "a decision of limits", decision)

            message = bench.growth(partial(bench.delay, tasks.theirs, WEIGHED, queue="unserved"))
            for way, send in ways.items():
                parked = bench.growth(partial(bench.park, send))
                ended = parked + bench.growth(partial(bench.drain, lambda _: tasks.room.resume(), WEIGHED))
                yield Row(f"Redis memory for a parked job {way}", "B", parked, "a queued message", message)
                yield Row(f"Redis memory for an ended job {way}", "B", ended, "a queued message", message)
        yield _entering(tasks)
