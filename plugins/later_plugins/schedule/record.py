"""What a store keeps of a schedule, and how that changes. Times are in milliseconds."""

from __future__ import annotations

import json
from dataclasses import dataclass, field, replace
from typing import Any
from uuid import uuid4

from ..core.records import load
from ..core.text import escape
from ..jobs.record import NEVER
from .rule import Rule

HANDOVER = 2_000
"""For how long after firing a pump's ``since`` holds for other pumps too."""
_MOST_VERSIONS = 16


def id_prefix(name: str) -> str:
    return f"{escape(name)} "


@dataclass(frozen=True)
class Terms:
    """A schedule's definition, as its author gave it."""

    name: str
    broker: str
    queue: str
    task: str
    rule: dict[str, Any]
    missed: str
    overlap: bool

    @property
    def id(self) -> str:
        """Holds the broker, so that two apps on one store may use one name."""
        return id_prefix(self.name) + self.broker


@dataclass(frozen=True)
class Record:
    terms: Terms
    next: int
    """Its place: the first occurrence that has been neither fired nor passed over."""
    paused: bool = False
    last: int | None = None
    last_job: str | None = None
    versions: dict[str, int] = field(default_factory=dict)
    """For one declared in code: until when a worker vouches for each version of it, oldest version first."""
    stamp: str = ""
    """Changes at every write, and is empty before the first."""
    reserved: int = 0
    """For one declared in code: until when one worker alone may send the runs that are due."""
    asked: int = 0
    """For one declared in code: when ``run_now`` asked for a run that has yet to be sent."""
    unknown: dict[str, Any] = field(default_factory=dict)
    """The fields of a newer version. They have a place here because ``replace`` would drop them."""

    @classmethod
    def loads(cls, text: str) -> Record | None:
        """``None`` if it is unreadable."""
        try:
            found = json.loads(text)
            unknown = {name: found.pop(name) for name in found.keys() - cls.__dataclass_fields__.keys()}
            return cls(**found | {"terms": load(Terms, found["terms"]), "unknown": unknown})
        except (ValueError, TypeError, KeyError, AttributeError):
            return None

    def dumps(self) -> str:
        fields = {name: value for name, value in vars(self).items() if value or name not in ("reserved", "asked")}
        fields |= fields.pop("unknown")
        return json.dumps(fields | {"terms": vars(self.terms)}, separators=(",", ":"))

    @classmethod
    def under(cls, terms: Terms, old: Record | None, now: int) -> Record:
        """A record with these terms. It keeps the place of ``old``, so what was due there is still due."""
        if old and old.terms.rule == terms.rule:
            return old if old.terms == terms else replace(old, terms=terms)
        place = Rule.from_json(terms.rule).after(min(now, old.next - 1) if old else now) or NEVER
        return replace(old, terms=terms, next=place) if old else cls(terms, place)

    @property
    def rule(self) -> Rule:
        return Rule.from_json(self.terms.rule)

    def leading(self, now: int) -> str | None:
        """The newest version that a live worker declares."""
        return next((version for version, until in reversed(self.versions.items()) if until > now), None)

    def vouched(self, version: str, now: int, lease: int, *, newcomer: bool) -> Record:
        """Renews a version. One that a starting worker brings back is the newest again, as after a rollback."""
        versions = dict(self.versions)
        if newcomer and versions.get(version, 0) <= now:
            versions.pop(version, None)
        if versions.get(version, 0) < now + lease * 3 // 4:  # so most beats of a large fleet write nothing
            versions[version] = now + lease
        expired = [other for other, until in versions.items() if until <= now]
        for other in expired[:-_MOST_VERSIONS]:
            del versions[other]
        return replace(self, versions=versions)


@dataclass
class Change:
    """One write, with the runs that it starts. It is made only if the stored record is still the one that was read."""

    record: Record
    draft: str | None = None
    """The job to run, as JSON. It is stored for a schedule made at run time; a declared one's runs are whole drafts."""
    runs: list[dict[str, Any]] = field(default_factory=list)
    """The fields in which each run differs from the draft."""
    delete: bool = False
    not_before: int = 0
    stamp: str = field(default_factory=lambda: uuid4().hex[:16])

    def to_request(self) -> dict[str, Any]:
        record = self.record
        # Only the workers that declare a schedule fire it, so it has no place in the index that all pumps read.
        indexed = not (record.versions or record.paused or self.delete)
        request = {
            "id": record.terms.id,
            "broker": record.terms.broker,
            "expected": record.stamp,
            "stamp": "" if self.delete else self.stamp,
            "record": None if self.delete else replace(record, stamp=self.stamp).dumps(),
            "due": max(record.next, self.not_before) if indexed else None,
            "draft": self.draft,
            "keeps_draft": not record.versions,
            "runs": self.runs,
        }
        return {name: value for name, value in request.items() if value is not None}
