"""A schedule as its author wrote it, and those that this process declares."""

from __future__ import annotations

import json
from contextvars import Context
from dataclasses import dataclass, replace
from datetime import tzinfo
from typing import Literal, get_args

from ..core.calls import Call, as_call
from ..core.durations import Duration
from ..core.errors import ConfigurationError
from ..core.host_api import Host
from ..core.messages import Route
from ..core.text import MAX_NAME, check_name, choice, shown, suggest
from ..jobs.drafting import draft
from ..jobs.record import Draft
from .fingerprints import Unstable, fingerprint
from .record import Terms
from .rule import CelerySchedule, Rule

Missed = Literal["once", "skip", "all"]
_MISSED = get_args(Missed)


def clean_name(name: object) -> str:
    return check_name(name, "a schedule's name").strip()


@dataclass(frozen=True, eq=False)
class Definition:
    name: str
    rule: Rule
    call: Call
    missed: str
    overlap: bool

    @classmethod
    def of(
        cls,
        name: object,
        rule: Duration | Rule | CelerySchedule,
        call: object,
        timezone: str | tzinfo | None,
        missed: str,
        overlap: bool,
    ) -> Definition:
        """Checks all that can be checked with no connection and no settings."""
        parsed, job, policy = Rule(rule, timezone), as_call(call), choice(missed)
        if policy not in _MISSED:
            raise ConfigurationError(
                f'missed={shown(missed)} must be "once", "skip" or "all"{suggest(policy, _MISSED)}'
            )
        if not isinstance(overlap, bool):
            raise ConfigurationError(f"overlap={shown(overlap)} must be True or False")
        return cls(_default_name(parsed, job) if name is None else clean_name(name), parsed, job, policy, overlap)

    def settled(self) -> Definition:
        """For the app that has been made since, if it was declared before any."""
        return replace(self, call=self.call.settled())

    @property
    def version(self) -> str:
        """Differs between two deploys that declare the name differently."""
        call = {name: value for name, value in vars(self.call).items() if name not in ("host", "target", "purpose")}
        return fingerprint([self.rule.identity, call, self.missed, self.overlap], strict=False)

    @property
    def zoned_rule(self) -> Rule:
        zone = self.rule.needs_zone and self.rule.default_zone(self.call.host.timezone)
        return self.rule.in_zone(zone) if zone else self.rule

    def terms(self) -> Terms:
        """Under the settings now in force. Nothing is sent, so none of the application's sending hooks runs."""
        return self._terms(self.zoned_rule, draft(replace(self.call, purpose="check")))

    def stored(self) -> tuple[Terms, str]:
        """Its terms, and the one draft from which any worker can start its runs."""
        rule, job = self.zoned_rule, draft(replace(self.call, purpose="repeat"), short_retention=True)
        return self._terms(rule, job), json.dumps(job)

    def run(self, job_id: str) -> Draft:
        """Sends one run, in an empty context so that it starts a trace of its own."""
        return Context().run(draft, replace(self.call, purpose="fire"), job_id, short_retention=True)

    def _terms(self, rule: Rule, job: Draft) -> Terms:
        if "due" in job or "deadline" in job:
            raise ConfigurationError(
                f"a recurring call of {self.call.task} cannot have a fixed eta or expiry time: give expires in seconds"
            )
        return Terms(self.name, *Route.parse(job["route"]), self.call.task, rule.to_json(), self.missed, self.overlap)


declared: dict[tuple[Host, str], Definition] = {}


def declare(definition: Definition) -> None:
    key = (definition.call.host, definition.name)
    if key in declared and (first := declared[key]).version != definition.version:
        raise ConfigurationError(
            f"the schedule {definition.name!r} is already declared differently, to run {first.call.task} "
            f"{first.rule.describe()}: give each its own name="
        )
    declared.setdefault(key, definition)


def declarations() -> list[Definition]:
    return list(declared.values())


def _default_name(rule: Rule, call: Call) -> str:
    """The same in every process and deploy, whatever the order of declarations."""
    try:
        mark = fingerprint([rule.identity, call.args, call.kwargs, call.queue], strict=True)
    except Unstable as error:
        raise ConfigurationError(
            f"the schedule of {call.task} needs a name=, since an argument of type {error} may differ between workers"
        ) from None
    return f"{call.task[: MAX_NAME - 20]}:{mark}"
