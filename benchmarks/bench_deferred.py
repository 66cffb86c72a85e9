"""How late deferred jobs start, and what jobs and schedules that are not yet due cost a worker. All on Redis.

Lateness: 1,000 jobs are due at even steps over 5 s, and each notes its start minus its due time. Every contender has
two workers, since one of RQ's cannot run 200 jobs a second. Each runs one job at a time in its own process, with
default settings, and a few jobs warm them up. The figure means little unless two cores are free.

Idle cost: one Celery worker is watched for 10 s with an empty store, then with 100,000 schedules, then with 1,000,000
future jobs. Memory is its resident size, and store calls are the scripts that Redis counts. The jobs are written by
the step that ``defer`` uses, 1,000 to a call, and need about 2 GB in Redis.
"""

import importlib
import os
import statistics
import sys
import time
import warnings
from datetime import datetime, timedelta, timezone
from pathlib import Path

import psutil
import redis
import rq

import later_celery
import later_rq
from later_plugins import NoWorkerWarning, Rule, Schedule, configure, defer
from later_plugins.core.durations import DAY
from later_plugins.core.settings import settings
from later_plugins.jobs.drafting import draft
from later_plugins.storage.current import current_store
from later_plugins.storage.scripts import Scripts
from tests.support.waiting import wait_until

from .support import ROOT, Row, lab

JOBS, SPREAD, LEAD, WORKERS = 1_000, 5, 4, 2
FUTURE_JOBS, SCHEDULES, WATCH = 1_000_000, 100_000, 10
APP = "benchmarks.deferred_app"
CELERY = ["celery", "-A", APP, "worker", "-P", "solo", "--without-mingle", "--without-gossip", "--without-heartbeat"]


def run():
    warnings.simplefilter("ignore", NoWorkerWarning)  # the first job is sent while its worker starts
    with lab() as place:
        os.environ["BENCH_URL"] = url = place.redis.url()
        configure(store=url)
        jobs, client = importlib.import_module(APP), redis.Redis.from_url(url)
        yield from _lateness(place, jobs, client)
        yield from _idle_cost(place, jobs, client)


def _start(place, *argv):
    return place.processes.start([sys.executable, "-m", *argv], cwd=ROOT)


def _lateness(place, jobs, client):
    queue = later_rq.Queue(connection=client)
    rq_worker = ["rq.cli", "worker", "-q", "-u", jobs.URL, "-w"]
    contenders = {
        "Celery": (CELERY, lambda at, *args: defer(jobs.on_celery.s(*args), at=at)),
        "RQ": ([*rq_worker, "later_rq.SimpleWorker"], lambda at, *args: queue.defer(jobs.note, *args, at=at)),
        "RQ's scheduler": (
            [*rq_worker, "rq.SimpleWorker", "--with-scheduler"],
            lambda at, *args: rq.Queue(connection=client).enqueue_at(at, jobs.note, *args),
        ),
        "Huey": (
            ["huey.bin.huey_consumer", f"{APP}.huey", "-q"],
            lambda at, *args: jobs.on_huey.schedule(args, eta=at),
        ),
    }
    late = {}
    for number, (name, (argv, send)) in enumerate(contenders.items()):
        workers = [_start(place, *argv) for _ in range(WORKERS)]
        _run_jobs(place.folder / f"warm{number}", send, [time.time() + LEAD + n / 20 for n in range(20)])
        first = time.time() + LEAD
        times = _run_jobs(place.folder / f"late{number}", send, [first + n * SPREAD / JOBS for n in range(JOBS)])
        late[name] = {"median": statistics.median(times), "p99": statistics.quantiles(times, n=100)[-1]}
        for worker in workers:
            worker.kill()
    for host in ("Celery", "RQ"):
        for peer in ("RQ's scheduler", "Huey"):
            for figure, ours in late[host].items():
                yield Row(f"deferred on {host}: lateness, {figure}", "ms", ours, peer, late[peer][figure])


def _run_jobs(path, send, dues):
    path.touch()
    for due in dues:
        send(datetime.fromtimestamp(due, timezone.utc), str(path), due)
    if time.time() > dues[0]:
        raise RuntimeError("the first job was due before the last was sent: the machine is too busy")
    time.sleep(max(dues[-1] - time.time(), 0))  # looking sooner would take the workers' processor
    wait_until(lambda: path.read_text().count("\n") >= len(dues), 120, f"the jobs of {path.name}")
    return [float(line) * 1_000 for line in path.read_text().split()]


def _idle_cost(place, jobs, client):
    call, store = later_celery.call(jobs.on_celery, "unused", 0), current_store()

    def schedules():
        rule = Rule("52w", anchor=datetime.now(timezone.utc) - timedelta(days=1))
        for number in range(SCHEDULES):
            Schedule.create(number, rule, call)

    def future_jobs():
        fill = Scripts(Path(__file__).parent).fill
        times = {"lease": settings().lease, "retention": settings().retention}
        for first in range(0, FUTURE_JOBS, 1_000):
            store.run(fill, draft=draft(call, delay=30 * DAY, keeps_result=True), first=first, count=1_000, **times)

    def watch(fill):
        client.flushdb()
        worker = _start(place, *CELERY, "-l", "INFO")
        worker.wait_for_log(" ready.")
        fill()
        client.config_resetstat()
        time.sleep(WATCH)
        scripts = client.info("commandstats")["cmdstat_evalsha"]
        memory = psutil.Process(worker.pid).memory_info().rss / 1e6
        worker.kill()
        return {
            ("worker memory", "MB"): memory,
            ("idle store calls", "a second"): scripts["calls"] / WATCH,
            ("Redis time of an idle call", "µs"): scripts["usec_per_call"],
        }

    empty = watch(lambda: None)
    for held, fill in ((f"{SCHEDULES:,} schedules", schedules), (f"{FUTURE_JOBS:,} future jobs", future_jobs)):
        for (what, unit), ours in watch(fill).items():
            yield Row(f"{what} with {held}", unit, ours, "with none", empty[what, unit])
