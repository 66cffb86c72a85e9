"""Matchers on tasks with ``@coalesce``."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from ..coalescing.decorator import Coalesce
from ..core.durations import Duration, describe, milliseconds
from .harness import active
from .job_matchers import declared_on
from .matcher import Match, Matcher


class be_coalesced(Matcher):
    """The task has ``@coalesce``. Options that are left out may be anything."""

    def __init__(self, *, size: int | None = None, wait: Duration | None = None) -> None:
        self._size, self._wait = size, None if wait is None else milliseconds(wait, "wait")

    @property
    def expected(self) -> str:
        size = "" if self._size is None else f" in calls of {self._size} items"
        return f"be coalesced{size}" + ("" if self._wait is None else f" within {describe(self._wait)}")

    def match(self, subject: Any) -> Match:
        name = getattr(subject, "name", None) or getattr(subject, "__qualname__", repr(subject))
        for found in (each for each in declared_on(subject) if isinstance(each, Coalesce)):
            holds = self._size in (None, found.size) and self._wait in (None, found.wait)
            return Match(holds, name, found.rule(keyed=found.key is not None)["id"])
        return Match(False, name, "no @coalesce")


class have_coalesced(Matcher):
    """The task's body has had just these calls, in order. Each is given as its items, or as how many they were."""

    def __init__(self, *calls: int | Sequence[Any]) -> None:
        self._calls = [call if isinstance(call, int) else list(call) for call in calls]

    @property
    def expected(self) -> str:
        return f"have had the calls {self._calls!r}"

    def match(self, subject: object) -> Match:
        name = active().name_of(subject)
        calls = [items for task, items in active().calls if task == name]
        holds = len(calls) == len(self._calls) and all(
            wanted in (items, len(items)) for wanted, items in zip(self._calls, calls, strict=True)
        )
        by_size = all(isinstance(call, int) for call in self._calls)
        notes = [] if calls else ["a call that is not full goes only after its wait: see later.advance()"]
        return Match(holds, name, repr(list(map(len, calls)) if by_size else calls), notes)
