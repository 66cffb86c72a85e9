"""How another plugin hears of every emitted event, in the step that stores it."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple


class Heard(NamedTuple):
    type: str
    correlation_id: str | None
    offset: int
    due: int
    """A delayed event is heard once, when it is emitted, and must have no effect before this time."""
    json: str
    """For ``Event.load``."""


class Listeners(list[Callable[[Heard], None]]):
    """The listeners of one step of the engine: ``jobs.part(Listeners)``. The Lua table ``Listeners`` is its twin."""
