"""Plain Python beside Huey, each on a SQLite file in WAL mode with ``synchronous=FULL``.

Enqueue: one sender, a commit for each job, no worker. The two fill new files 250 jobs at a time, in turns, since a
disk's speed drifts. Drain: that backlog of empty jobs, run by one worker process with logs off, timed from its first
job to its last. Each figure is the median of the rounds.
Idle start: from just before the send to the job's first line, after two seconds with no work; Huey polls at its
default intervals.
"""

import os
import statistics
import sys
import tempfile
import time
import warnings
from pathlib import Path

from huey import SqliteHuey

from benchmarks.support import ROOT, Row, timed
from later_plugins import NoWorkerWarning, call, configure, defer
from tests.support.processes import Processes
from tests.support.waiting import wait_until

JOBS, TURN, ROUNDS, PROBES, IDLE = 5_000, 250, 9, 7, 2.0


def nothing(number):
    pass


def stamp(path):
    now = time.time()
    Path(f"{path}.part").write_text(repr(now))
    os.rename(f"{path}.part", path)


class Ours:
    command = ("later_plugins.cli", "run", "--app", __name__, "-c", "1", "-l", "warning")

    def __init__(self, file):
        configure(store=file)
        self.file, self.env = file, {"LATER_DB": file}

    def send(self, function, argument):
        defer(call(function, argument))


class Huey:
    command = ("huey.bin.huey_consumer", f"{__name__}.huey", "-w", "1", "-k", "process", "-q")

    def __init__(self, file):
        self.app = SqliteHuey(filename=str(file), fsync=True)
        self.file, self.env = file, {"BENCHMARK_HUEY": file}
        self._tasks = {function: self.app.task()(function) for function in (nothing, stamp)}

    def send(self, function, argument):
        self._tasks[function](argument)


if "BENCHMARK_HUEY" in os.environ:
    huey = Huey(os.environ["BENCHMARK_HUEY"]).app


def _stamped(path):
    wait_until(Path(path).exists, 300)
    return float(Path(path).read_text())


def _fill(queues):
    """The seconds that each took."""
    seconds = dict.fromkeys(queues, 0.0)
    for queue in queues:
        queue.send(stamp, f"{queue.file}-first")
    for _ in range(JOBS // TURN):
        for queue in queues:
            seconds[queue] += timed(lambda queue=queue: [queue.send(nothing, number) for number in range(TURN)])
    for queue in queues:
        queue.send(stamp, f"{queue.file}-last")
    return seconds


def _work(queue, processes, probes):
    worker = processes.start([sys.executable, "-m", *queue.command], queue.env, cwd=ROOT)
    drain = JOBS / (_stamped(f"{queue.file}-last") - _stamped(f"{queue.file}-first"))
    waits = []
    for probe in range(probes):
        time.sleep(IDLE + probe / probes / 4)  # so as not to keep step with a poll
        sent = time.time()
        queue.send(stamp, f"{queue.file}-{probe}")
        waits.append((_stamped(f"{queue.file}-{probe}") - sent) * 1_000)
    worker.stop()
    return {"drain": [drain], "idle": waits}


def measure(probes):
    with tempfile.TemporaryDirectory() as name, Processes(name) as processes:
        filled = _fill([kind(Path(name) / f"{kind.__name__}.sqlite3") for kind in (Ours, Huey)])
        return {
            type(queue): {"enqueue": [JOBS / seconds], **_work(queue, processes, probes)}
            for queue, seconds in filled.items()
        }


def run():
    warnings.simplefilter("ignore", NoWorkerWarning)
    rounds = [measure(0 if turn else PROBES) for turn in range(ROUNDS)]

    def row(work, unit, figure):
        ours, theirs = (statistics.median(n for each in rounds for n in each[kind][figure]) for kind in (Ours, Huey))
        return Row(f"plain Python on SQLite: {work}", unit, ours, "Huey", theirs)

    yield row("enqueue", "jobs/s", "enqueue")
    yield row("drain", "jobs/s", "drain")
    yield row("an idle worker starts a job", "ms", "idle")
