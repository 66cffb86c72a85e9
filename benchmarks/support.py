"""What every benchmark shares. Each module here whose name starts with ``bench_`` has ``run()``, which yields rows."""

import statistics
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from tests.support.processes import Processes
from tests.support.servers import RedisServer

ROOT = Path(__file__).parents[1]


@dataclass(frozen=True)
class Row:
    """Our figure beside the peer's."""

    work: str
    unit: str
    ours: float
    peer: str
    theirs: float

    @property
    def ratio(self) -> float:
        return self.ours / self.theirs if self.theirs else float("inf") if self.ours else 1


@dataclass(frozen=True)
class Lab:
    folder: Path
    redis: RedisServer
    processes: Processes


@contextmanager
def lab() -> Iterator[Lab]:
    """A scratch folder, a Redis without persistence, and child processes that end with the block."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "redis").mkdir()
        with RedisServer(folder / "redis") as redis, Processes(folder) as processes:
            yield Lab(folder, redis, processes)


def timed(work: Callable[[], object]) -> float:
    """Seconds."""
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def in_turns(rounds: int, *contenders: Callable[[], float]) -> list[float]:
    """The median of each one's figure. They take turns, since a machine's speed drifts."""
    figures = [[measure() for measure in contenders] for _ in range(rounds)]
    return [statistics.median(column) for column in zip(*figures, strict=True)]
