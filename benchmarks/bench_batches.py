"""Batches of no-op members on Redis, timed from the first send until every result has been read.

A chord is timed until its callback has the results. The two take turns, and each figure is the median of nine rounds on
Celery and three on RQ.

Each contender has its own workers, and the peers' are stock: two prefork workers of two on Celery, and two
``SimpleWorker``s on RQ. The sender's memory is how much its peak grows, by ``tracemalloc``, while it feeds a generator
with no worker running. Reading is the best of five.
"""

import json
import operator
import sys
import tracemalloc
from collections.abc import Iterator

import redis
import rq
from celery import chord
from rq.group import Group

import later_celery
import later_rq
from later_plugins import Batch, BatchResults
from tests.support.waiting import wait_until

from .fleet import CeleryFleet
from .support import ROOT, Lab, Row, in_turns, lab, timed

COUNT, MANY = 10_000, 100_000


def _gather(calls, count: int) -> str:
    with Batch() as batch:
        batch.extend(calls(number) for number in range(count))
    BatchResults(batch.id).wait(3_600)
    assert len(BatchResults(batch.id).results()) == count
    return batch.id


def _peak(calls, count: int) -> float:
    tracemalloc.start()
    with Batch() as batch:
        batch.extend(calls(number) for number in range(count))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1024


def _on_celery(place: Lab) -> Iterator[Row]:
    fleet, client = CeleryFleet(place), redis.Redis.from_url(place.redis.url())
    stock = CeleryFleet(place, "stock_app", database=1)
    tasks, ids = fleet.tasks, []

    def calls(number: int):
        return later_celery.call(tasks.member, number)

    def batch() -> float:
        return timed(lambda: _gather(calls, COUNT))

    def send_chord() -> None:
        chord([stock.tasks.member.s(number) for number in range(COUNT)], stock.tasks.gather.s()).delay()
        stock.notes("gathered", 1)

    def as_chord() -> float:
        stock.forget()
        return timed(send_chord)

    with fleet.running(), stock.running():
        (ours, theirs), work = in_turns(9, batch, as_chord), f"{COUNT:,} members gathered on Celery"
        yield Row(work, "/s", COUNT / ours, "chord", COUNT / theirs)
        large = timed(lambda: ids.append(_gather(calls, MANY)))
        yield Row(f"time a member at {MANY:,}", "µs", large / MANY * 1e6, f"at {COUNT:,}", ours / COUNT * 1e6)

    def bare() -> dict:
        pairs = client.hscan_iter(f"{{later}}:batch:{ids[0]}:results", count=1_000)
        return {key.decode(): json.loads(value) for key, value in pairs}

    assert bare() == BatchResults(ids[0]).results()
    ours, theirs = (min(timed(read) for _ in range(5)) for read in (BatchResults(ids[0]).results, bare))
    yield Row(f"{MANY:,} results read", "ms", ours * 1e3, "HSCAN and decode", theirs * 1e3)
    small, large = _peak(calls, COUNT), _peak(calls, MANY)
    yield Row(f"sender's memory for {MANY:,} members", "KB", large, f"for {COUNT:,}", small)


def _on_rq(place: Lab) -> Iterator[Row]:
    url = place.redis.url(1)
    client = redis.Redis.from_url(url)
    queue = rq.Queue(connection=client)
    later_rq.configure(connection=client)

    def group() -> None:
        jobs = Group.create(client).enqueue_many(queue, [queue.prepare_data("operator.neg", [n]) for n in range(COUNT)])
        wait_until(lambda: client.zcard(queue.finished_job_registry.key) == COUNT, 3_600)
        assert len([job.return_value() for job in jobs]) == COUNT

    def batch() -> None:
        _gather(lambda number: later_rq.call(operator.neg, number), COUNT)

    def served(kind: str, work) -> float:
        client.flushdb()
        command = [sys.executable, "-m", "rq.cli", "worker", "-q", "-u", url, "-w", kind]
        workers = [place.processes.start(command, cwd=ROOT) for _ in range(2)]
        wait_until(lambda: rq.Worker.count(client) == 2)
        seconds = timed(work)
        for worker in workers:
            worker.stop()
        return seconds

    ours, theirs = in_turns(3, lambda: served("later_rq.SimpleWorker", batch), lambda: served("rq.SimpleWorker", group))
    yield Row(f"{COUNT:,} members gathered on RQ", "/s", COUNT / ours, "Group", COUNT / theirs)


def run() -> Iterator[Row]:
    for host in (_on_celery, _on_rq):
        with lab() as place:
            yield from host(place)
