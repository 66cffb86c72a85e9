"""Limited jobs on RQ's forking worker, beside unlimited ones on a stock worker and on ours.

The stock worker has not imported the library. Every worker has imported its job, so that no horse imports anything. A
parked job's figure includes parking it, and none includes starting or stopping the worker.

A busy machine counts against us even in CPU time: the pump has more turns for each job, and every charge is stale by
the time that its horse is ready.
"""

import statistics
import sys
from collections.abc import Iterator
from contextlib import ExitStack
from subprocess import PIPE, Popen

from .support import ROOT, Row, lab

COUNT = 100
ROUNDS = 3
_KINDS = ("stock", "unlimited", "passing", "parked")
_PEERS = {"stock": "unlimited", "unlimited": "unlimited, on our worker"}


def run() -> Iterator[Row]:
    with lab() as place, ExitStack() as stack:
        workers = {}
        for database, kind in enumerate(_KINDS):
            command = [sys.executable, "-m", "benchmarks.rq_worker", place.redis.url(database), kind, str(COUNT)]
            workers[kind] = stack.enter_context(Popen(command, stdin=PIPE, stdout=PIPE, text=True, cwd=ROOT))

        def rates(worker: Popen) -> list[float]:
            print(file=worker.stdin, flush=True)
            return [COUNT / float(spent) for spent in worker.stdout.readline().split()]

        rounds = [{kind: rates(worker) for kind, worker in workers.items()} for _ in range(ROUNDS)]
    for column, (unit, scale) in enumerate((("/s", 1), ("a second of CPU", 1), ("a million page faults", 1e6))):
        rate = {kind: scale * statistics.median(each[kind][column] for each in rounds) for kind in _KINDS}
        for peer, name in _PEERS.items():
            for kind in ("passing", "parked"):
                yield Row(f"limited jobs on RQ's forking worker, {kind}", unit, rate[kind], name, rate[peer])
