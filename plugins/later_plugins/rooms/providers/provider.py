"""Where one meter of an API is found in its replies."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from ...core.durations import Duration, milliseconds
from ...core.errors import ConfigurationError
from ...core.text import shown
from ..definition import amount
from ..headers import Field, tightest, warn_once
from ..retry_after import MOST_WAIT
from .reply import Reply

Source = str | tuple[str, ...] | Callable[[Reply], object] | None
"""A header's name, several of which the first that is there counts, or a function of the reply."""

_MOST_DOUBLINGS = 5


def too_many_requests(reply: Reply) -> bool:
    """With headers alone, only ``Retry-After`` can tell."""
    return reply.status == 429 or (reply.status is None and "retry-after" in reply.headers)


@dataclass(frozen=True, kw_only=True, eq=False)
class Provider:
    """How to read an API's replies. A figure is a header's name, or a function of the reply."""

    remaining: Source = None
    reset: Source = None
    """When ``remaining`` starts afresh or, with ``refills``, when the bucket will be full."""
    limit: Source = None
    """The size of the plan. It counts if ``period`` is known, or can be told from how a bucket refills."""
    period: Duration | Callable[[Reply], object] | None = None
    refills: bool = False
    rounding: float = 1
    """By how much a bucket's ``remaining`` may fall short of the truth."""
    fresh: Callable[[Reply], object] | None = None
    """Whether ``remaining`` was counted as the reply left, and not as the request arrived."""
    cost: Source = None
    refused: Callable[[Reply], object] = too_many_requests
    retry_after: Source = "retry-after"
    backoff: Duration | None = None
    """The wait after a refusal that names none. It doubles each time that the job is refused."""
    every_key: Callable[[Reply], object] | None = None
    """Whether a refusal is for all of the room's keys."""
    marks: tuple[str, ...] = field(default=(), repr=False)
    """How the names of headers that only this API sends begin. Providers with the same marks are one API's meters."""

    def __post_init__(self) -> None:
        for name in ("remaining", "reset", "limit", "cost", "retry_after"):
            source = getattr(self, name)
            if not (source is None or callable(source) or _are_names(source)):
                raise ConfigurationError(f"{name}={shown(source)} must be a header's name or a function of the reply")
        for name in ("refused", "every_key", "fresh"):
            if not ((test := getattr(self, name)) is None or callable(test)):
                raise ConfigurationError(f"{name}={shown(test)} must be a function of the reply")
        if not _are_names(self.marks):
            raise ConfigurationError(f'marks={shown(self.marks)} must be like ("x-acme-",)')
        object.__setattr__(self, "marks", (self.marks,) if isinstance(self.marks, str) else tuple(self.marks))
        if not (self.period is None or callable(self.period)):
            milliseconds(self.period, "period", positive=True)
        if self.backoff is not None:
            milliseconds(self.backoff, "backoff", positive=True)
        amount(self.rounding, "rounding")
        if self.refills and None in (self.remaining, self.limit):
            raise ConfigurationError("refills=True needs remaining= and limit=, the bucket's level and its size")
        if self.remaining is not None and self.reset is None and self.period is None:
            raise ConfigurationError("remaining= needs reset= or period= beside it, to tell how long the count lasts")

    def refuses(self, reply: Reply) -> bool:
        return bool(self._read("refused", reply))

    def refuses_every_key(self, reply: Reply) -> bool:
        return bool(self._read("every_key", reply))

    def wait(self, reply: Reply, now: int, earlier_refusals: Callable[[], int] = int) -> int:
        """Milliseconds, after a refusal. Zero if the reply does not say, which leaves it to the store's back-off."""
        if waits := self._field("retry_after", reply).waits(now):
            return max(waits)
        quota = self.quota(reply, now)
        if quota.get("remaining") == 0 and "refills" not in quota:
            return quota["reset"]
        is_counted = self.refills or self._field("remaining", reply).counts()
        if not is_counted and (resets := self._field("reset", reply).waits(now)):
            return max(resets)  # a refusal needs no count to say that nothing is left
        if self.backoff is None:
            return 0
        return milliseconds(self.backoff) << min(earlier_refusals(), _MOST_DOUBLINGS)

    def cost_of(self, reply: Reply) -> int | None:
        return max(self._field("cost", reply).costs(), default=None)

    def quota(self, reply: Reply, now: int) -> dict[str, int]:
        """Whichever it gives of ``remaining`` until ``reset``, and of ``size`` in ``period``, in the store's units."""
        size = min(filter(None, self._field("limit", reply).counts()), default=None)
        period = max(self._field("period", reply).waits(now), default=None)
        counts, resets = self._field("remaining", reply).counts(), self._field("reset", reply).waits(now)
        found = {"size": size, "period": min(period, MOST_WAIT)} if size and period else {}
        if count := tightest(counts, resets or ([period] if period else [])):
            found |= {"remaining": count.remaining, "reset": min(count.reset, MOST_WAIT)}
        if self.refills and size and (levels := [level for level in counts if level is not None]):
            found |= {"refills": True, "size": size, "remaining": min(levels)}
            found["rounding"] = amount(self.rounding, "rounding")
        return found | {"fresh": True} if found and self._read("fresh", reply) else found

    def _field(self, name: str, reply: Reply) -> Field:
        return Field(self._read(name, reply), f"a provider's {name}", "it is ignored")

    def _read(self, name: str, reply: Reply) -> Any:
        source = getattr(self, name)
        if not callable(source):
            if source is None or name == "period":
                return source
            return reply.header(source) if isinstance(source, str) else reply.header(*source)
        try:
            return source(reply)
        except Exception as error:  # the call has been paid for, whatever form its reply has
            warn_once(f"a provider's {name}", f"a reply with status {reply.status}", "it is ignored", repr(error))
            return None


def _are_names(value: object) -> bool:
    return isinstance(value, str) or (isinstance(value, tuple | list) and all(isinstance(one, str) for one in value))
