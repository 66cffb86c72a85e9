"""Celery on the SQLite broker against Celery on Redis, in one run. Needs redis-server.

Run from the checkout: python -m benchmarks.sqlite_broker
"""

import os
import statistics
import sys
import tempfile
import time
from pathlib import Path

from celery import Celery

from later_celery.sqlite import register
from tests.support.processes import Processes
from tests.support.servers import RedisServer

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


def measure(url, pool, processes):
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
    command = [sys.executable, "-m", "celery", "-A", "benchmarks.sqlite_broker:app", "worker", "-c", 2, "-P", pool]
    worker = processes.start(command, {"BENCHMARK_URL": url})
    drained = JOBS / (last.get(timeout=300) - first.get(timeout=300))

    waits = []
    for _ in range(PROBES):
        time.sleep(0.02)
        start = time.time()
        waits.append(now.delay().get(timeout=30) - start)
    worker.kill()
    return sent, drained, statistics.median(waits) * 1000


def main():
    print("pool: SQLite / Redis (ratio) for jobs sent a second, jobs run a second, and ms from send to start")
    with tempfile.TemporaryDirectory() as folder, Processes(folder) as processes, RedisServer() as redis:
        for pool in sys.argv[1:] or ["prefork", "solo"]:
            ours = measure(f"later+sqlite:///{Path(folder) / pool}.sqlite3", pool, processes)
            theirs = measure(redis.fresh_url(), pool, processes)
            print(
                f"{pool}:", *(f"{a:,.1f} / {b:,.1f} ({a / b:.2f})" for a, b in zip(ours, theirs, strict=True)), sep="\t"
            )


if __name__ == "__main__":
    main()
else:
    app = make_app(os.environ["BENCHMARK_URL"])
