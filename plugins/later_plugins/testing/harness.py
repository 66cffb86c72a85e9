"""The object behind the ``later`` fixture."""

from __future__ import annotations

import time
from collections.abc import Callable
from contextlib import ExitStack
from datetime import date, datetime
from pathlib import Path
from typing import Any, TypeVar

import pytest

from ..core import hosts, settings
from ..core.drivers import Bench, Driver, Run
from ..core.durations import DAY, LONGEST, Duration, milliseconds
from ..core.errors import ConfigurationError, LaterError, WaitTimeout
from ..core.times import instant, to_datetime
from ..core.zones import zone
from ..jobs.plugins import plugins
from ..jobs.running import running
from ..runtime.pump import EVERY_QUEUE, Pump
from ..storage import current
from ..storage.sqlite import SqliteStore
from ..web.pending import Pending

T = TypeVar("T")

_LEASE = 3_650 * DAY  # nothing dies in a test, so no lease or presence may lapse when the clock jumps
_MOST_JOBS = 1_000_000
_LONGEST_WAIT = 400 * DAY
_active: list[Later] = []


def active() -> Later:
    if not _active:
        raise ConfigurationError("this matcher needs the `later` fixture: add `later` to the test's parameters")
    return _active[-1]


class _DrivenStore(SqliteStore):
    """A wait here runs the jobs and moves the clock, since nobody else would."""

    drive: Callable[[Callable[[], Any], int], Any]
    synchronous = "OFF"

    def wait_for(
        self, topic: str, look: Callable[[], T | None], timeout: float | None, what: str, *_: Any, **__: Any
    ) -> T:
        found: T | None = self.drive(look, _LONGEST_WAIT if timeout is None else round(timeout * 1_000))
        if found is None:
            raise WaitTimeout(f"gave up waiting for {what}" + ("" if timeout is None else f" after {timeout:g}s"))
        return found


class Later:
    """A fresh store and a virtual clock. Jobs run here, through the real gate, in ``drain`` and ``advance``."""

    def __init__(self, folder: Path) -> None:
        self._now: int = int(time.time()) * 1_000
        self.runs: list[Run] = []
        """Every start of a job's body so far."""
        self.store = _DrivenStore(folder / "later.sqlite3")
        self.store.clock, self.store.drive = lambda: self._now, self._drive
        self.drivers: dict[str, Driver] = {}
        self._folder = folder
        self._pumps: list[Pump] = []
        self._undo = ExitStack()

    def __enter__(self) -> Later:
        with ExitStack() as undo:
            patches = undo.enter_context(pytest.MonkeyPatch.context())

            def patch(target: object, name: str, value: object) -> None:
                patches.setattr(target, name, value, raising=False)

            adapters = hosts.adapters(installed=True)
            undo.callback(self.store.close)
            undo.callback(hosts.prefer, hosts.prefer(None))
            # Pinned, so that an application which calls configure() during the test still reaches no real store.
            undo.enter_context(settings.pinned(store=self.store, lease=_LEASE / 1_000, broker_name="test"))
            patch(current, "_choice", None)
            patch(Pending, "deterministic", True)
            bench = Bench(self._folder, lambda: self._now, patch, self.runs.append)
            for plugin in plugins():
                if plugin.isolate:
                    plugin.isolate(bench)
            for adapter in adapters:
                driver = self.drivers[adapter.name] = adapter.driver(bench)
                undo.callback(driver.close)
                self._pumps.append(Pump(driver.host, "later@test", lambda: [EVERY_QUEUE], list))
            self._beat()
            _active.append(self)
            undo.callback(_active.remove, self)
            self._undo = undo.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._undo.close()

    @property
    def now(self) -> datetime:
        """The virtual time. It starts at the real time, and moves only when told to."""
        return to_datetime(self._now)

    @property
    def rq_queue(self) -> Any:
        """A ``later_rq.Queue`` on fakeredis."""
        if "rq" not in self.drivers:
            raise ConfigurationError("later.rq_queue needs RQ: install later-plugins[rq,test]")
        driver: Any = self.drivers["rq"]
        return driver.queue

    def drain(self) -> None:
        """Run everything that can run now. A job's exception fails that job, as on a worker, and not the test."""
        self._beat()
        self._drain()

    def advance(self, duration: Duration) -> None:
        """Move the clock on, running what falls due on the way at its own time."""
        end = self._now + milliseconds(duration, "duration")
        self._beat()
        while (due := self._drain()) <= end:
            self._now = due
        self._now = end
        self._drain()

    def travel_to(self, moment: date | str, timezone: str | None = None) -> None:
        """Set the clock, forwards or back, running nothing: as if every worker had been down meanwhile."""
        name = timezone or settings.settings().timezone or "UTC"
        self._now = instant(moment, "moment", zone(name))
        self._beat()

    def name_of(self, target: object) -> str:
        """The task name of a task, a function or a name."""
        if isinstance(target, str):
            return target
        for driver in self.drivers.values():
            if found := driver.identify(target):
                return found
        raise ConfigurationError(f"expected a task or a function on the left of the matcher, not {target!r}")

    def _beat(self) -> None:
        for pump in self._pumps:
            pump.beat()

    def _drain(self) -> int:
        """Returns when something is next due."""
        outer = running.set(None)
        try:
            for _ in range(_MOST_JOBS):
                if any([driver.work() for driver in self.drivers.values()]):  # noqa: C419 (each host gets its turn)
                    continue
                wait = min((pump.tick() for pump in self._pumps), default=LONGEST)
                if wait > 0 and not any(driver.work() for driver in self.drivers.values()):
                    own = (driver.next_due() for driver in self.drivers.values())
                    return min([self._now + wait, *filter(None, own)])
        finally:
            running.reset(outer)
        raise LaterError(f"{_MOST_JOBS:,} jobs ran without the clock moving: does a job send itself for ever?")

    def _drive(self, look: Callable[[], T | None], patience: int) -> T | None:
        end = self._now + patience
        self._beat()
        while (found := look()) is None:
            due = self._drain()
            if (found := look()) is not None or self._now >= end:
                break
            self._now = min(due, end)
        return found
