"""Where one Redis tops out: jobs a second if its one thread did nothing but our scripts.

Each figure is 2,000 jobs over the time that Redis's own statistics give to the scripts, beside one decision of the
``limits`` library for each. The broker's own commands, and the network, come on top.
"""

from collections.abc import Callable, Iterator

import limits

from later_plugins import Batch, configure, waiting_room
from later_plugins.core import hosts
from later_plugins.storage.opening import open_store
from tests.support.clock import Clock
from tests.support.sim import Sim

from .support import Row, lab

COUNT = 2_000


def run() -> Iterator[Row]:
    with lab() as place:
        store = open_store(place.redis.url())
        store.clock = Clock()
        configure(store=store, lease="1d")
        sim, client = Sim(store, store.clock), store.client
        hosts.prefer(sim)

        def rate(work: Callable[[], object]) -> float:
            client.config_resetstat()
            work()
            return COUNT / client.info("commandstats")["cmdstat_evalsha"]["usec"] * 1e6

        def limited(times: int) -> None:
            task = sim.task(waiting_room(times=times, period=1))
            for number in range(COUNT):
                sim.send(task, number)
            sim.advance(COUNT // times)

        def members() -> None:
            task = sim.task()
            with Batch() as batch:
                batch.extend(sim.call(task, number) for number in range(COUNT))
            sim.drain()

        peer = limits.strategies.MovingWindowRateLimiter(limits.storage.storage_from_string(place.redis.url()))
        floor = rate(lambda: [peer.hit(limits.RateLimitItemPerSecond(COUNT), "api") for _ in range(COUNT)])
        works = {"batch members": members, "jobs that pass": lambda: limited(COUNT), "parked jobs": lambda: limited(50)}
        for name, work in works.items():
            yield Row(f"one Redis's ceiling: {name}", "/s", rate(work), "a bare limits decision", floor)
