"""The object behind the ``later`` fixture."""

from __future__ import annotations

from contextlib import ExitStack
from datetime import date, datetime
from pathlib import Path
from typing import Any

import pytest

from ..coalescing.calls import Items
from ..core import hosts, ids, settings
from ..core.adapters import adapters
from ..core.drivers import Driver, Run, Sandbox
from ..core.durations import LONGEST, Duration, milliseconds
from ..core.errors import ConfigurationError, Failure, LaterError
from ..core.times import instant, to_datetime
from ..core.zones import zone
from ..jobs.plugins import plugins
from ..jobs.running import running
from ..rooms.store import room_store
from ..rooms.task_rooms import TaskRooms
from ..runtime import coalescing
from ..runtime.pump import Pump
from ..runtime.taking import EVERY_QUEUE
from ..storage import current
from ..streams.filtering import is_filtering
from ..web.pending import Pending
from .clock import Clock, without_ties
from .loops import no_running_loop
from .waits import DrivenStore

_LEASE = LONGEST  # nothing dies in a test, so no lease or presence may expire when the clock jumps
_MOST_JOBS = 1_000_000
_active: list[Later] = []


def active() -> Later:
    if not _active:
        raise ConfigurationError("this matcher needs the `later` fixture: add `later` to the test's parameters")
    return _active[-1]


class Later:
    """A fresh store and a virtual clock. Jobs run here, through the real gate, in ``drain`` and ``advance``."""

    def __init__(self, folder: Path) -> None:
        self._clock = Clock()
        self.runs: list[Run] = []
        """Every start of a job's body so far."""
        self.calls: list[tuple[str, list[Any]]] = []
        """The task and the items of every call of a body with ``@coalesce`` so far."""
        self.store = DrivenStore(folder / "later.sqlite3", self._clock, self._beat_and_drain)
        self.drivers: dict[str, Driver] = {}
        self._folder = folder
        self._pumps: list[Pump] = []
        self._undo = ExitStack()

    def __enter__(self) -> Later:
        with ExitStack() as undo:
            patches = undo.enter_context(pytest.MonkeyPatch.context())

            def patch(target: object, name: str, value: object) -> None:
                patches.setattr(target, name, value, raising=False)

            found = adapters(installed=True)
            undo.callback(self.store.close)
            undo.callback(hosts.prefer, hosts.prefer(None))
            # Pinned, so that an application which calls configure() during the test still reaches no real store.
            undo.enter_context(settings.pinned(store=self.store, lease=_LEASE / 1_000, broker_name="test"))
            patch(current, "_choice", None)
            patch(coalescing, "observers", [self._note_call])
            patch(ids, "microseconds", without_ties(ids.microseconds))
            patch(Pending, "deterministic", True)
            sandbox = Sandbox(self._folder, self._clock, patch, self._note_run)
            for plugin in plugins():
                if plugin.isolate:
                    plugin.isolate(sandbox)
            for adapter in found:
                driver = self.drivers[adapter.name] = adapter.driver(sandbox)
                undo.callback(driver.close)
                self._pumps.append(Pump(driver.host, "later@test", lambda: [EVERY_QUEUE], self._undated_calendars))
            self._beat()
            _active.append(self)
            undo.callback(_active.remove, self)
            self._undo = undo.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._undo.close()

    @property
    def now(self) -> datetime:
        """The virtual time. It starts at the real time and moves only when told to, or else is the frozen time."""
        return to_datetime(self._clock())

    @property
    def rq_queue(self) -> Any:
        """A ``later_rq.Queue`` on fakeredis."""
        if "rq" not in self.drivers:
            raise ConfigurationError("later.rq_queue needs RQ: install later-plugins[rq,test]")
        driver: Any = self.drivers["rq"]
        return driver.queue

    def drain(self) -> None:
        """Run everything that can run now. A job's exception fails that job, as on a worker, and not the test."""
        with self._clock.held():
            self._beat_and_drain()

    def advance(self, duration: Duration) -> None:
        """Move the clock on, running what falls due on the way at its own time."""
        with self._clock.held():
            end = self._clock() + milliseconds(duration, "duration")
            self._beat()
            while (due := self._drain()) <= end:
                self._clock.advance_to(due)
            self._clock.advance_to(end)
            self._drain()

    def travel_to(self, moment: date | str, timezone: str | None = None) -> None:
        """Set the clock, forwards or back, running nothing: as if every worker had been down meanwhile."""
        name = timezone or settings.settings().timezone or "UTC"
        self._clock.set(instant(moment, "moment", zone(name)))
        self._beat()

    def name_of(self, target: object) -> str:
        """The task name of a task, a function or a name."""
        if isinstance(target, str):
            return target
        for driver in self.drivers.values():
            if found := driver.identify(target):
                return found
        raise ConfigurationError(f"expected a task or a function on the left of the matcher, not {target!r}")

    def _note_run(self, run: Run) -> None:
        if not is_filtering(run.task):
            self.runs.append(run)

    def _note_call(self, task: str, items: Items) -> None:
        """Its host has noted the run of the first item alone."""
        self.calls.append((task, items.values))
        for item, result in zip(items.values[1:], (items.results or [])[1:], strict=True):
            self.runs.append(Run(task, (item,), {}, Failure.of(result) if isinstance(result, Exception) else None))

    def _undated_calendars(self) -> list[TaskRooms]:
        """Only a worker's beat tells the store when a calendar quota resets, and these workers know no tasks."""
        undated = {
            room["name"]: rule
            for room in room_store(self.store).rooms()
            for rule in room["rules"].values()
            if "calendar" in rule and max(rule.get("boundaries", [0])) <= self._clock()
        }
        if not undated:
            return []
        rooms = TaskRooms((), None, "")
        rooms.definitions = undated
        return [rooms]

    def _beat(self) -> None:
        for pump in self._pumps:
            pump.beat()

    def _beat_and_drain(self) -> int:
        self._beat()
        return self._drain()

    def _drain(self) -> int:
        """Returns when something is next due."""
        outer = running.set(None)
        try:
            with no_running_loop():
                return self._work()
        finally:
            running.reset(outer)

    def _work(self) -> int:
        for _ in range(_MOST_JOBS):
            if any([driver.work() for driver in self.drivers.values()]):  # noqa: C419 (each host gets its turn)
                continue
            if self._undated_calendars():
                self._beat()
            wait = min((pump.tick() for pump in self._pumps), default=LONGEST)
            if wait > 0 and not any(driver.work() for driver in self.drivers.values()):
                own = (driver.next_due() for driver in self.drivers.values())
                return min([self._clock() + wait, *filter(None, own)])
        raise LaterError(f"{_MOST_JOBS:,} jobs ran without the clock moving: does a job send itself for ever?")
