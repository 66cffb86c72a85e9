"""Matchers on batches."""

from __future__ import annotations

import itertools

from ..batches.results import BatchResults
from .matcher import Match, Matcher

_COUNTS = ("total", "succeeded", "failed", "cancelled", "pending")
_SHOWN = 5


class be_complete(Matcher):
    """The batch (or its id, or its results) is done, with whichever counts are given."""

    def __init__(
        self,
        *,
        total: int | None = None,
        succeeded: int | None = None,
        failed: int | None = None,
        cancelled: int | None = None,
    ) -> None:
        given = zip(_COUNTS, (total, succeeded, failed, cancelled), strict=False)
        self._counts = {name: count for name, count in given if count is not None}

    @property
    def expected(self) -> str:
        counts = ", ".join(f"{name}={count}" for name, count in self._counts.items())
        return "be complete" + (f" with {counts}" if counts else "")

    def match(self, subject: object) -> Match:
        results = BatchResults(subject)
        status = results.status()
        holds = status.done and all(getattr(status, name) == count for name, count in self._counts.items())
        state = "complete" if status.done else "still open" if status.open else "unfinished"
        found = f"it {state} with " + ", ".join(f"{name}={getattr(status, name)}" for name in _COUNTS)
        # Reading the errors starts the batch's last day, which a match that holds must not do.
        errors = results.errors().items() if status.failed and not holds else ()
        return Match(
            holds, f"the batch {results.id}", found, [f"{k}: {e}" for k, e in itertools.islice(errors, _SHOWN)]
        )
