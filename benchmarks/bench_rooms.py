"""The waiting room's own steps, with no broker or worker.

A release is a parked job's whole way out on a virtual clock: the take and the finish, with the pump's ticks and a take
that finds no more. Lanes are keys under one shared limit. A full window is one whose ``times`` have all been
spent, evenly, so that each release waits for a start to leave it. ``enter()`` is timed on a limit that is never
reached, or at 100,000 on one that fills as it goes.
"""

import os
import re
import subprocess
import sys
from collections.abc import Iterator

import pyrate_limiter

from later_plugins import Batch, WaitingRoom, configure
from later_plugins.core import hosts
from later_plugins.storage.opening import open_store
from tests.support.clock import Clock
from tests.support.sim import Sim

from .support import ROOT, Lab, Row, lab, timed

FEW, MANY, RELEASES = 10, 100_000, 2_000


def _sim(place: Lab, kind: str, name: str) -> Sim:
    store = open_store(place.redis.fresh_url() if kind == "Redis" else place.folder / f"{name}.sqlite3")
    store.clock = Clock()
    configure(store=store, lease="1000d")
    sim = Sim(store, store.clock)
    hosts.prefer(sim)
    return sim


def _release_time(sim: Sim) -> float:
    def release() -> None:
        for _ in range(RELEASES):
            sim.clock.advance(sim.taker.store_wait)
            sim.drain()

    before = len(sim.starts)
    return timed(release) / (len(sim.starts) - before) * 1e6


def _with_lanes(place: Lab, kind: str, lanes: int) -> float:
    sim = _sim(place, kind, f"lanes{lanes}")
    task = sim.task(WaitingRoom("each", concurrency=9, key="key"), WaitingRoom("all", times=1, period=1))
    with Batch() as batch:
        batch.extend(sim.call(task, 0, number % lanes) for number in range(max(lanes, 2 * RELEASES)))
    sim.drain()
    return _release_time(sim)


def _with_window(place: Lab, kind: str, size: int) -> float:
    sim = _sim(place, kind, f"window{size}")
    room = WaitingRoom(f"window{size}", times=size, period=size)
    task = sim.task(room)
    for _ in range(size):
        sim.clock.advance(1_000)
        with room.enter():
            pass
    with Batch() as batch:
        batch.extend(sim.call(task, number) for number in range(2 * RELEASES))
    count = len(sim.starts) + RELEASES

    def release() -> None:
        while len(sim.starts) < count:
            sim.clock.advance(1_000)
            sim.drain()

    return timed(release) / len(sim.starts) * 1e6


def _decisions(decide, count: int) -> float:
    decide()
    return count / timed(lambda: [decide() for _ in range(count)])


def _entering(times: int, period: str):
    room = WaitingRoom(f"enter {times}", times=times, period=period)

    def enter() -> None:
        with room.enter():
            pass

    return enter


def _enter(place: Lab) -> Iterator[Row]:
    configure(lease=None)
    for times, period, count in ((100, 1, 5_000), (MANY, 3_600_000, MANY // 5)):
        configure(store=place.folder / f"enter{times}.sqlite3")
        rates = [pyrate_limiter.Rate(times, period)]
        bucket = pyrate_limiter.SQLiteBucket.init_from_file(rates, db_path=str(place.folder / f"peer{times}.sqlite3"))
        limiter = pyrate_limiter.Limiter(bucket)
        ours = _decisions(_entering(times, f"{period}ms"), count)
        theirs = _decisions(lambda limiter=limiter: limiter.try_acquire("api", blocking=False), count)
        yield Row(f"enter() on SQLite, limit {times:,}", "/s", ours, "pyrate-limiter", theirs)


def _llm() -> Iterator[Row]:
    script = ROOT / "examples" / "quotas" / "llm.py"
    environment = os.environ | {"MINUTE": "6"}
    output = subprocess.run(
        [sys.executable, script], env=environment, capture_output=True, text=True, check=True
    ).stdout
    [(used, refused)] = re.findall(r"([\d.]+)% of the token quota.*refused (\d+) calls", output, flags=re.DOTALL)
    yield Row(f"the LLM example's token quota, with {refused} 429s", "%", float(used), "all of it", 100)


def run() -> Iterator[Row]:
    with lab() as place:
        for kind in ("Redis", "SQLite"):
            for measure, what in ((_with_lanes, "{:,} lanes"), (_with_window, "a full window of {:,}")):
                few, many = (measure(place, kind, size) for size in (FEW, MANY))
                yield Row(f"a release on {kind} with {what.format(MANY)}", "µs", many, what.format(FEW), few)
        yield from _enter(place)
    yield from _llm()
