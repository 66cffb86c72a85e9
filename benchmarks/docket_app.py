"""The backlog on Docket. ``python -m benchmarks.docket_app`` is a worker.

It keeps its default of ten tasks at once, and looks for due tasks ten times as often as by default, to use its quota.
"""

import asyncio
import os
import time
from datetime import timedelta

from docket import Docket, RateLimit, Worker

from .notes import note

URL = os.environ["BENCH_URL"]
_LIMIT = RateLimit(int(os.environ.get("BENCH_RATE", "50")), per=timedelta(seconds=1))
_OFTEN = timedelta(milliseconds=25)


async def limited(number, _=_LIMIT):
    note("start", number)


async def bystander():
    note("bystander", 0)


def send_backlog(count):
    async def send():
        async with Docket(url=URL) as docket:
            for number in range(count):
                await docket.add(limited)(number)
            sent = time.time()
            await docket.add(bystander)()
            return sent

    return asyncio.run(send())


async def _work():
    async with Docket(url=URL) as docket:
        docket.register(limited)
        docket.register(bystander)
        async with Worker(docket, scheduling_resolution=_OFTEN, minimum_check_interval=_OFTEN) as worker:
            note("ready", 0)
            await worker.run_forever()


if __name__ == "__main__":
    asyncio.run(_work())
