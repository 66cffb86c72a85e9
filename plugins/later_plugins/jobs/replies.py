"""What every store's steps are given and give back."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any, Generic, TypeVar

from ..core.messages import Outgoing
from .attempts import Completion
from .constants import MOST_BYTES
from .takings import TakeRequest, TakeResult

T = TypeVar("T")
Rooms = Mapping[str, Any]
"""Definitions of waiting rooms by name, which only the gate reads."""


class Stepped(Generic[T]):
    """A step's result, and the jobs that it enqueued for the broker named as ``claim``, for the caller to publish."""

    def __init__(self, result: T, outgoing: list[Outgoing]) -> None:
        self.result = result
        self.outgoing = outgoing


def take_in_steps(
    step: Callable[[TakeRequest, Sequence[Completion]], tuple[TakeResult, int]],
    request: TakeRequest,
    completions: Sequence[Completion],
) -> TakeResult:
    """Large completions go ahead in steps of their own. ``step`` also gives how many of its share it left."""
    stale: list[str] = []
    while True:
        count = size = 0
        while count < len(completions) and size < MOST_BYTES:
            size += len(completions[count].value or "") + len((completions[count].next or {}).get("payload", ""))
            count += 1
        takings, left = step(request if count == len(completions) else replace(request, count=0), completions[:count])
        stale = takings.stale = stale + takings.stale
        if not (completions := completions[count - left :]):
            return takings
