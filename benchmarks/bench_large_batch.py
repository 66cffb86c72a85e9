"""A batch of 100,000 no-op members beside one of 10,000, on two prefork Celery workers of two.

The sender's memory is how much its peak grows, by ``tracemalloc``, while it feeds a generator with no worker running.
Reading is the best of five.
"""

import json
import tracemalloc
from collections.abc import Iterator

from later_celery import call
from later_plugins import Batch, BatchResults

from .fleet import CeleryFleet
from .support import Row, lab, timed

COUNT, MANY = 10_000, 100_000


def _peak(task, count: int) -> float:
    tracemalloc.start()
    with Batch() as batch:
        batch.extend(call(task, number) for number in range(count))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1024


def run() -> Iterator[Row]:
    with lab() as place:
        fleet, ids = CeleryFleet(place), []
        with fleet.running():
            small = timed(lambda: fleet.tasks.members(COUNT))
            large = timed(lambda: ids.append(fleet.tasks.members(MANY)))
        yield Row(f"time a member at {MANY:,}", "µs", large / MANY * 1e6, f"at {COUNT:,}", small / COUNT * 1e6)

        def bare() -> dict:
            pairs = fleet.client.hscan_iter(f"{{later}}:batch:{ids[0]}:results", count=1_000)
            return {key.decode(): json.loads(value) for key, value in pairs}

        assert bare() == BatchResults(ids[0]).results()
        ours, theirs = (min(timed(read) for _ in range(5)) for read in (BatchResults(ids[0]).results, bare))
        yield Row(f"{MANY:,} results read", "ms", ours * 1e3, "HSCAN and decode", theirs * 1e3)
        small, large = (_peak(fleet.tasks.member, count) for count in (COUNT, MANY))
        yield Row(f"sender's memory for {MANY:,} members", "KB", large, f"for {COUNT:,}", small)
