"""Declares a recurring job. An app that only imports the name does not load the grammar of rules."""

from __future__ import annotations

from datetime import tzinfo
from typing import TYPE_CHECKING, Any, TypedDict

from ..core.call_types import AnyCall
from ..core.durations import Duration

if TYPE_CHECKING:
    from .definition import Missed
    from .recurring import Schedule
    from .rule import CelerySchedule, Rule


class EveryOptions(TypedDict, total=False):
    """The keywords of ``every``, for the methods that pass them on."""

    name: str | None
    timezone: str | tzinfo | None
    missed: Missed
    overlap: bool


def every(
    rule: Duration | Rule | CelerySchedule,
    call: AnyCall[Any],
    /,
    *,
    name: str | None = None,
    timezone: str | tzinfo | None = None,
    missed: Missed = "once",
    overlap: bool = True,
) -> Schedule:
    """Declare a recurring job, which runs for as long as a live worker has imported this line. Opens no connection.

    Of the occurrences that no worker was there for, ``missed`` runs the latest (``"once"``), none (``"skip"``) or
    ``"all"``. With ``overlap=False`` an occurrence is skipped while the last run is unfinished.
    """
    from .definition import Definition, declare
    from .recurring import Schedule

    definition = Definition.of(name, rule, call, timezone, missed, overlap)
    declare(definition)
    return Schedule._on(definition)
