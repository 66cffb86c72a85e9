"""``python -m benchmarks.rq_worker URL KIND COUNT`` works that many jobs for each line of input.

It prints the seconds that they took, and the CPU time of the worker, its horses and Redis.
"""

import os
import sys
import time

import redis
import rq


def main(url: str, kind: str, count: int) -> None:
    connection = redis.Redis.from_url(url)
    queue, worker_class, function = rq.Queue(connection=connection), rq.Worker, "benchmarks.rq_stock_app.unlimited"
    if kind != "stock":
        from later_rq import Worker as worker_class
        from later_rq import configure

        from .rq_app import limited as function
        from .rq_app import room

        configure(connection=connection)

    def work() -> None:
        worker_class([queue], connection=connection).work(burst=True, logging_level="ERROR")

    def clocks() -> tuple[float, float]:
        server = connection.info("cpu")
        return time.perf_counter(), sum(os.times()[:4]) + server["used_cpu_sys"] + server["used_cpu_user"]

    for _ in sys.stdin:
        jobs = [queue.enqueue(function, number) for number in range(count)]
        before = clocks()
        if kind == "parked":
            room.pause()
            work()
            assert room.status().waiting == count
            room.resume()
        work()
        print(*(end - start for start, end in zip(before, clocks(), strict=True)), flush=True)
        assert all(job.get_status() == "finished" for job in jobs)


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2], int(sys.argv[3]))
