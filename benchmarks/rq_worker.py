"""``python -m benchmarks.rq_worker URL KIND COUNT`` works that many jobs for each line of input.

It prints what they took: seconds, CPU time (of the worker, its horses and Redis) and page faults.
"""

import resource
import sys
import time

import redis
import rq

from .rq_stock_app import unlimited


def main(url: str, kind: str, count: int) -> None:
    connection = redis.Redis.from_url(url)
    queue, worker_class, function = rq.Queue(connection=connection), rq.Worker, unlimited
    if kind != "stock":
        from later_rq import Worker as worker_class
        from later_rq import configure

        from .rq_app import limited, room

        configure(connection=connection)
        function = unlimited if kind == "unlimited" else limited

    def meters() -> tuple[float, float, int]:
        server = connection.info("cpu")
        usages = [resource.getrusage(who) for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)]
        cpu = sum(usage.ru_utime + usage.ru_stime for usage in usages)
        faults = sum(usage.ru_minflt for usage in usages)
        return time.perf_counter(), cpu + server["used_cpu_sys"] + server["used_cpu_user"], faults

    class Metered(worker_class):
        def bootstrap(self, *args: object) -> None:
            super().bootstrap(*args)
            self.before = meters()

        def teardown(self) -> None:
            self.spent = [end - start for start, end in zip(self.before, meters(), strict=True)]
            self.pubsub_thread._running.clear()  # RQ wakes it before it says so, and may then wait a minute
            super().teardown()

    def burst() -> list[float]:
        worker = Metered([queue], connection=connection)
        worker.work(burst=True, logging_level="ERROR")
        return worker.spent

    for _ in sys.stdin:
        jobs, bursts = [queue.enqueue(function, number) for number in range(count)], []
        if kind == "parked":
            room.pause()
            bursts.append(burst())
            assert room.status().waiting == count
            room.resume()
        bursts.append(burst())
        assert all(job.get_status() == "finished" for job in jobs)
        print(*map(sum, zip(*bursts, strict=True)), flush=True)


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2], int(sys.argv[3]))
