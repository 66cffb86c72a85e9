"""Limited jobs on RQ's forking worker, beside unlimited ones on a stock worker that has not imported the library.

A parked job's figure includes parking it, and each includes starting and stopping a burst.
"""

import statistics
import sys
from collections.abc import Iterator
from contextlib import ExitStack
from subprocess import PIPE, Popen

from .support import ROOT, Row, lab

COUNT = 60
ROUNDS = 3
_KINDS = ("stock", "passing", "parked")


def run() -> Iterator[Row]:
    with lab() as place, ExitStack() as stack:
        workers = {}
        for database, kind in enumerate(_KINDS):
            command = [sys.executable, "-m", "benchmarks.rq_worker", place.redis.url(database), kind, str(COUNT)]
            workers[kind] = stack.enter_context(Popen(command, stdin=PIPE, stdout=PIPE, text=True, cwd=ROOT))

        def rates(worker: Popen) -> list[float]:
            print(file=worker.stdin, flush=True)
            return [COUNT / float(seconds) for seconds in worker.stdout.readline().split()]

        rounds = [{kind: rates(worker) for kind, worker in workers.items()} for _ in range(ROUNDS)]
    for column, unit in enumerate(("/s", "a second of CPU")):
        rate = {kind: statistics.median(each[kind][column] for each in rounds) for kind in _KINDS}
        for kind in _KINDS[1:]:
            yield Row(f"limited jobs on RQ's forking worker, {kind}", unit, rate[kind], "unlimited", rate["stock"])
