"""What all matchers share."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Match:
    holds: bool
    subject: str
    found: str
    notes: list[str] = field(default_factory=list)
    """Further lines that may explain a failure."""


class Matcher(ABC):
    """The right-hand side of ``assert subject == matcher``."""

    __hash__ = None  # type: ignore[assignment]
    _last: Match | None = None

    @property
    @abstractmethod
    def expected(self) -> str:
        """What follows "expected the subject to"."""

    @abstractmethod
    def match(self, subject: object) -> Match: ...

    def __eq__(self, subject: object) -> bool:
        self._last = self.match(subject)
        return self._last.holds

    def __repr__(self) -> str:
        return f"<{self.expected}>" if self._last is None else f"<{self.expected}; found {self._last.found}>"

    def explain(self, *, negated: bool) -> list[str]:
        if self._last is None:
            return [repr(self)]
        wanted = f"expected {self._last.subject} {'not to' if negated else 'to'} {self.expected}"
        return [f"{wanted}, found {self._last.found}", *self._last.notes]
