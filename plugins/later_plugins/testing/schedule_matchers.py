"""The matcher on what is to run later."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, tzinfo
from itertools import islice
from typing import Any

from ..core.drivers import Arguments, BrokerDriver
from ..core.durations import Duration, describe, milliseconds
from ..core.errors import ConfigurationError
from ..core.messages import Route
from ..core.settings import settings
from ..core.text import check_name
from ..core.times import instant, to_datetime
from ..core.zones import zone
from ..jobs.record import NEVER
from ..jobs.store import job_store
from ..schedule.definition import declarations
from ..schedule.record import Record
from ..schedule.rule import CelerySchedule, Rule
from ..schedule.store import scan, schedule_store
from ..worker import templates
from .harness import Later, active
from .job_matchers import same_arguments
from .matcher import Match, Matcher

_SHOWN = 5


@dataclass(frozen=True)
class _Planned:
    due: int
    arguments: Arguments
    rule: Rule | None = None
    key: str | None = None

    def describe(self, now: int) -> str:
        args, kwargs = self.arguments
        when = f"in {describe(max(self.due - now, 0))}, at {to_datetime(self.due).isoformat()}"
        repeats = f"{self.rule.describe()}, next " if self.rule else ""
        under = f" under the key {self.key!r}" if self.key else ""
        return f"it is to run {repeats}{when}{under}, with args={list(args)!r}, kwargs={dict(kwargs)!r}"


class be_scheduled(Matcher):
    """The task has a job that waits for its time, or an unpaused schedule. Options that are left out may be anything.

    ``delay`` counts from the fixture's present. For a schedule, ``delay`` and ``at`` mean its next occurrence.
    """

    def __init__(
        self,
        rule: Duration | Rule | CelerySchedule | None = None,
        *,
        delay: Duration | None = None,
        at: date | str | None = None,
        timezone: str | tzinfo | None = None,
        key: str | int | None = None,
        args: Sequence[Any] | None = None,
        kwargs: Mapping[str, Any] | None = None,
    ) -> None:
        if delay is not None and at is not None:
            raise ConfigurationError("be_scheduled() takes delay= or at=, not both")
        self._rule = None if rule is None else Rule(rule, timezone)
        self._delay = None if delay is None else milliseconds(delay, "delay")
        self._key = None if key is None else check_name(key, "key")
        self._at, self._timezone, self._args, self._kwargs = at, timezone, args, kwargs

    @property
    def expected(self) -> str:
        words = [
            self._rule and self._rule.describe(),
            self._delay is not None and f"in {describe(self._delay)}",
            self._at is not None and f"at {self._at}",
            self._key and f"under the key {self._key!r}",
            self._args is not None and f"with args={list(self._args)!r}",
            self._kwargs is not None and f"with kwargs={dict(self._kwargs)!r}",
        ]
        return " ".join(["be scheduled", *map(str, filter(None, words))])

    def match(self, subject: object) -> Match:
        later = active()
        task, now = later.name_of(subject), later.store.now()
        due = None if self._delay is None else now + self._delay
        if self._at is not None:
            app = getattr(subject, "app", None)
            name = self._timezone or settings().timezone or getattr(getattr(app, "conf", None), "timezone", None)
            due = instant(self._at, "at", zone(name) if name else None)
        planned = sorted([*_jobs(later, task), *_schedules(later, task)], key=lambda one: one.due)
        holds = any(
            due in (None, one.due) and self._has_rule(one) and same_arguments(self._args, self._kwargs, *one.arguments)
            for one in planned
            if self._key in (None, one.key)
        )
        found = f"{len(planned)} scheduled" if planned else "nothing scheduled"
        return Match(holds, task, found, [one.describe(now) for one in islice(planned, _SHOWN)])

    def _has_rule(self, planned: _Planned) -> bool:
        if self._rule is None or planned.rule is None:
            return self._rule is None
        zone_name = planned.rule.identity["timezone"]
        return planned.rule == (self._rule.in_zone(zone_name) if self._rule.needs_zone and zone_name else self._rule)


def _jobs(later: Later, task: str) -> Iterator[_Planned]:
    for stored in job_store(later.store).scan(payloads=True):
        job = stored.job
        if job.task == task and job.state == "scheduled":
            yield _Planned(job.due or 0, _arguments(later, job.id, job.route, stored.payload or ""), key=job.key)
    for driver in later.drivers.values():
        if isinstance(driver, BrokerDriver):
            yield from (_Planned(*found) for found in driver.timed(task))


def _schedules(later: Later, task: str) -> Iterator[_Planned]:
    records = {record.terms.id: record for record in scan(later.store) if record.terms.task == task}
    for record in records.values():
        if not record.paused and (text := schedule_store(later.store).draft(record.terms.id)) and not record.versions:
            draft = json.loads(text)
            yield _Planned(record.next, _arguments(later, draft["id"], draft["route"], draft["payload"]), record.rule)
    for definition in declarations():
        if definition.call.task == task:
            terms = definition.terms()
            record = Record.under(terms, records.get(terms.id), later.store.now())
            if not record.paused and record.next < NEVER:
                yield _Planned(record.next, (definition.call.args, definition.call.kwargs), record.rule)


def _arguments(later: Later, job_id: str, route: str, payload: str) -> Arguments:
    broker, queue = Route.parse(route)
    driver = later.drivers[broker.partition(":")[0]]
    if isinstance(driver, BrokerDriver):
        return driver.arguments(job_id, queue, payload)
    template = templates.loads(payload)
    return template.args, template.kwargs
