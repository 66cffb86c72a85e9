"""What a store gives the job that leads a call."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ..core.messages import Outgoing
from ..jobs.attempts import Verdict
from ..jobs.record import outgoing_of

Moves = Sequence[Mapping[str, Any]]
"""Items that go back to wait. Each has its ``id``, and its ``needs`` if they change."""


@dataclass
class Follower:
    job: Outgoing
    keeps_result: bool
    owner: dict[str, Any] | None
    """Only its ``kind``."""


@dataclass
class Gathered:
    followers: list[Follower]
    more: bool
    """The call may have more than one step could give it."""

    @classmethod
    def load(cls, store_id: str, found: Mapping[str, Any], **shared: str) -> Gathered:
        followers = [
            Follower(
                outgoing_of(store_id, item | shared),
                item.get("keeps_result", False),
                {"kind": item["owner"]["kind"]} if item.get("owner") else None,
            )
            for item in found["items"]
        ]
        return cls(followers, found["more"])


@dataclass(frozen=True)
class Charged:
    verdict: Verdict
    oversize: tuple[str, int] | None = None
    """The limit that the cost can never fit, and its capacity."""
    must_go_back: bool = False
    """Its rooms lack the cost, and it has too many items for that step to put back. The caller does so."""
