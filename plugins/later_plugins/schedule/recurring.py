"""Run a call again and again."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from datetime import datetime, tzinfo
from typing import Any, Literal, cast

from ..core.call_types import AnyCall
from ..core.calls import Call
from ..core.durations import Duration
from ..core.errors import ConfigurationError, LaterError
from ..core.host_api import Host
from ..jobs.handle import JobHandle
from ..jobs.no_worker import no_worker_warning
from ..jobs.record import NEVER
from ..storage.base import Store
from ..storage.current import Runtime, current_store, runtime_of, runtime_with, uses
from .deferred import NoWorkerWarning
from .definition import Definition, Missed, clean_name, declarations
from .occurrences import local_time, overlaps, with_runs
from .record import Change, Record, id_prefix
from .rule import CelerySchedule, Rule
from .store import scan, schedule_store


class ScheduleNotFound(LaterError, LookupError):
    """No schedule has that name."""


@dataclass(frozen=True)
class ScheduleStatus:
    name: str
    state: Literal["active", "paused", "inactive"]
    """``inactive`` is for a declared schedule that no live worker declares."""
    rule: Rule
    description: str
    next_at: datetime | None
    """``None`` while paused. A time in the past means that no worker has been there to fire it."""
    last_at: datetime | None
    last_job: JobHandle | None
    task: str
    queue: str
    broker: str
    declared: bool
    missed: Missed
    overlap: bool


class Schedule:
    """A handle on a recurring job. ``broker`` picks among apps that share a store and a name."""

    def __init__(self, name: str | int, *, broker: str | None = None) -> None:
        self.name = clean_name(name)
        self._broker = broker and broker.strip()
        self._call: Call | None = None

    @classmethod
    def create(
        cls,
        name: str | int,
        rule: Duration | Rule | CelerySchedule,
        call: AnyCall[Any],
        *,
        timezone: str | tzinfo | None = None,
        missed: Missed = "once",
        overlap: bool = True,
    ) -> Schedule:
        """Store a schedule until it is deleted. One that has the name already is changed, and keeps its place."""
        definition = Definition.of(clean_name(name), rule, call, timezone, missed, overlap)
        store = current_store(definition.call.host)
        terms, draft = definition.stored()
        schedules = schedule_store(store)
        while True:
            old, now = next(iter(schedules.read([terms.id])), None), store.now()
            _refuse_declared(store, terms.name, terms.broker, old, now, "give this one another name")
            if schedules.edit(Change(replace(Record.under(terms, old, now), versions={}), draft)):
                break
        if warning := no_worker_warning(store, terms.broker):
            warnings.warn(warning, NoWorkerWarning, stacklevel=2)
        return cls._on(definition)

    @classmethod
    def get(cls, name: str | int, *, broker: str | None = None) -> Schedule | None:
        """The schedule with this name, if there is one."""
        schedule = cls(name, broker=broker)
        try:
            schedule.status()
        except ScheduleNotFound:
            return None
        return schedule

    @classmethod
    def list(cls) -> Iterator[ScheduleStatus]:
        """Every schedule in the store, by name, read a page at a time."""
        runtime = runtime_of()
        now = runtime.store.now()
        return (status_of(runtime, record, now) for record in scan(runtime.store))

    def status(self) -> ScheduleStatus:
        runtime = self._runtime
        return status_of(runtime, self._find(runtime), runtime.store.now())

    def pause(self) -> None:
        """Start no more runs until ``resume``, whatever is restarted or deployed. Runs already started go on."""
        self._edit(lambda record, _: Change(replace(record, paused=True)))

    def resume(self) -> None:
        """Go on from the next occurrence. Those that fell in the pause do not count as missed."""

        def resumed(record: Record, now: int) -> Change:
            place = max(record.next, record.rule.after(now) or NEVER) if record.paused else record.next
            return Change(replace(record, paused=False, next=place))

        self._edit(resumed)

    def run_now(self) -> bool:
        """Start one run besides those of the rule, even while paused.

        False if ``overlap=False`` forbids it, because the last run is unfinished.
        """
        runtime = self._runtime
        while not overlaps(runtime.store, record := self._find(runtime)):
            now = runtime.store.now()
            # Only a worker that declares a schedule has its call, so that worker is asked to send it.
            change = Change(replace(record, asked=now)) if record.versions else with_runs(record, [now])
            if schedule_store(runtime.store).edit(change):
                return True
        return False

    def delete(self) -> bool:
        """False if there was none. One that is still declared in code is refused, since it would come back."""

        def deleted(record: Record, now: int) -> Change:
            if record.versions:
                _refuse_declared(
                    self._runtime.store, self.name, record.terms.broker, record, now, "remove it there, or pause it"
                )
            return Change(record, delete=True)

        try:
            self._edit(deleted)
        except ScheduleNotFound:
            return False
        return True

    def __repr__(self) -> str:
        return f"Schedule({self.name!r})"

    @classmethod
    def _on(cls, definition: Definition) -> Schedule:
        schedule = cls(definition.name)
        schedule._call = definition.call
        return schedule

    @property
    def _host(self) -> Host | None:
        return self._call.settled().host if self._call else None

    @property
    def _runtime(self) -> Runtime:
        def holds(store: Store) -> object:
            return _declared_in(store, self.name) or next(scan(store, id_prefix(self.name)), None)

        return runtime_of(self._host) if self._call else runtime_with(holds, f"the schedule {self.name!r}")

    def _edit(self, change: Callable[[Record, int], Change]) -> None:
        runtime = self._runtime
        while not schedule_store(runtime.store).edit(change(self._find(runtime), runtime.store.now())):
            pass

    def _find(self, runtime: Runtime) -> Record:
        store, host = runtime.store, runtime.host
        found = {record.terms.broker: record for record in scan(store, id_prefix(self.name))}
        for definition in _declared_in(store, self.name):
            if definition.call.host.broker not in found:  # no worker has seen it yet
                terms = definition.terms()
                found[terms.broker] = replace(Record.under(terms, None, store.now()), versions={"": 0})

        own = self._broker or (host.broker if host else "")
        if own in found:
            return found[own]
        # Another broker of our own kind of host is another app, whose schedules are not ours to change.
        kind = own.partition(":")[0]
        others = [] if self._broker or self._host else [name for name in found if name.partition(":")[0] != kind]
        if len(others) == 1:
            return found[others[0]]
        choice = f"pick one with broker=, out of {', '.join(map(repr, found))}"
        if others:
            raise ConfigurationError(f"several apps have a schedule {self.name!r}: {choice}")
        hint = f" for the broker {own}; {choice}" if found else ""
        raise ScheduleNotFound(f"there is no schedule {self.name!r} in the store {store.location}{hint}")


def _declared_in(store: Store, name: str) -> list[Definition]:
    named = (definition.settled() for definition in declarations() if definition.name == name)
    return [definition for definition in named if uses(definition.call.host, store)]


def _refuse_declared(store: Store, name: str, broker: str, record: Record | None, now: int, fix: str) -> None:
    here = any(found.call.host.broker == broker for found in _declared_in(store, name))
    if here or (record and record.leading(now)):
        raise ConfigurationError(f"the schedule {name!r} is declared in code with every(): {fix}")


def status_of(runtime: Runtime, record: Record, now: int) -> ScheduleStatus:
    terms, rule = record.terms, record.rule
    zone = terms.rule.get("timezone", "UTC")
    idle = record.versions and record.leading(now) is None
    return ScheduleStatus(
        name=terms.name,
        state="paused" if record.paused else "inactive" if idle else "active",
        rule=rule,
        description=rule.describe(),
        next_at=None if record.paused or record.next >= NEVER else local_time(record.next, zone),
        last_at=None if record.last is None else local_time(record.last, zone),
        last_job=JobHandle(record.last_job)._in(runtime) if record.last_job else None,
        task=terms.task,
        queue=terms.queue,
        broker=terms.broker,
        declared=bool(record.versions),
        missed=cast(Missed, terms.missed),
        overlap=terms.overlap,
    )
