"""Celery on the SQLite broker beside Celery on Redis without persistence.

One prefork worker of two runs ``acks_late`` jobs that do nothing. Sending on SQLite waits for the disk.
"""

import os
import statistics
import sys
import time

from celery import Celery

from later_celery.sqlite import register

from .support import ROOT, Row, lab

JOBS = 2_000
PROBES = 50

register()


def read_clock():
    return time.time()


def do_nothing():
    pass


def make_app(url):
    app = Celery("benchmark", broker=url, backend=url)
    app.task(name="now", shared=False)(read_clock)
    app.task(name="nothing", shared=False, ignore_result=True, acks_late=True)(do_nothing)
    return app


def measure(url, processes):
    client = make_app(url)
    now, nothing = client.tasks["now"], client.tasks["nothing"]
    start = time.time()
    for _ in range(JOBS):
        nothing.delay()
    sent = JOBS / (time.time() - start)
    client.control.purge()

    first = now.delay()
    for _ in range(JOBS):
        nothing.delay()
    last = now.delay()
    command = [sys.executable, "-m", "celery", "-A", f"{__name__}:app", "worker", "-c", 2]
    worker = processes.start(command, {"BENCHMARK_URL": url}, ROOT)
    drained = JOBS / (last.get(timeout=300) - first.get(timeout=300))

    waits = []
    for _ in range(PROBES):
        time.sleep(0.02)
        start = time.time()
        waits.append(now.delay().get(timeout=30) - start)
    worker.kill()
    return sent, drained, statistics.median(waits) * 1000


def run():
    with lab() as place:
        urls = (f"later+sqlite:///{place.folder / 'broker.sqlite3'}", place.redis.url())
        figures = zip(*(measure(url, place.processes) for url in urls), strict=True)
    works = (("jobs sent", "/s"), ("jobs run", "/s"), ("an idle worker starts a job", "ms"))
    for (work, unit), (ours, theirs) in zip(works, figures, strict=True):
        yield Row(f"Celery on the SQLite broker: {work}", unit, ours, "Redis", theirs)


if "BENCHMARK_URL" in os.environ:
    app = make_app(os.environ["BENCHMARK_URL"])
