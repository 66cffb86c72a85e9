"""Batches of no-op members on Redis, timed from the first send until every result has been read.

A chord is timed until its callback has the results. The two take turns, and each figure is the median of three rounds.
Each contender has its own workers, and the peers' are stock: two prefork workers of two on Celery, and two
``SimpleWorker``s on RQ.
"""

import operator
import sys
from collections.abc import Iterator

import redis
import rq
from rq.group import Group

import later_rq
from later_plugins import Batch, BatchResults
from tests.support.waiting import wait_until

from .fleet import CeleryFleet
from .support import ROOT, Lab, Row, in_turns, lab, timed

COUNT, RQ_COUNT = 10_000, 2_000


def _on_celery(place: Lab) -> Iterator[Row]:
    fleet, stock = CeleryFleet(place), CeleryFleet(place, "stock_app", database=1)

    def gathered(each: CeleryFleet, sender) -> float:
        each.forget()
        return timed(lambda: sender(each.tasks.members, COUNT))

    with fleet.running(), stock.running(), fleet.sender() as our_sender, stock.sender() as their_sender:
        ours, theirs = in_turns(3, lambda: gathered(fleet, our_sender), lambda: gathered(stock, their_sender))
    yield Row(f"{COUNT:,} members gathered on Celery", "/s", COUNT / ours, "chord", COUNT / theirs)


def _on_rq(place: Lab) -> Iterator[Row]:
    url = place.redis.url(1)
    client = redis.Redis.from_url(url)
    queue = rq.Queue(connection=client)
    later_rq.configure(connection=client)

    def group() -> None:
        jobs = Group.create(client).enqueue_many(
            queue, [queue.prepare_data("operator.neg", [n]) for n in range(RQ_COUNT)]
        )
        wait_until(lambda: client.zcard(queue.finished_job_registry.key) == RQ_COUNT, 3_600)
        assert len([job.return_value() for job in jobs]) == RQ_COUNT

    def batch() -> None:
        with Batch() as members:
            members.extend(later_rq.call(operator.neg, number) for number in range(RQ_COUNT))
        BatchResults(members.id).wait(3_600)
        assert len(BatchResults(members.id).results()) == RQ_COUNT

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
    yield Row(f"{RQ_COUNT:,} members gathered on RQ", "/s", RQ_COUNT / ours, "Group", RQ_COUNT / theirs)


def run() -> Iterator[Row]:
    for host in (_on_celery, _on_rq):
        with lab() as place:
            yield from host(place)
