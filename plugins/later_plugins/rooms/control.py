"""What an operator changes in a room that only the store knows. A ``limit`` of ``None`` is the whole room."""

from __future__ import annotations

from collections.abc import Mapping

from ..core.durations import LONGEST, describe
from ..core.errors import ConfigurationError
from ..core.phrases import span
from ..jobs.record import NEVER
from .definition import check_override, read_limits
from .known import KnownRoom
from .store import room_store


def pause(room: KnownRoom, limit: str | None, wait: int | None) -> str:
    """Pause for ``wait`` milliseconds, or until resumed. Says for how long, since a longer pause may stand."""
    room_store(room.store).control(room.id, limit, pause=NEVER if wait is None else wait)
    if wait is None:
        return "until it is resumed"
    figures = room.figures([limit] if limit else [])
    left: int = (figures["limits"][0] if limit else figures)["paused"] - figures["now"]
    if left <= wait:
        return f"for {describe(wait)}"
    return f"{'until it is resumed' if left > LONGEST else f'for {span(left)}'}, since it was paused already"


def resume(room: KnownRoom, limit: str | None) -> None:
    room_store(room.store).control(room.id, limit, resume=True)


def set_limit(room: KnownRoom, limit: str | None, given: Mapping[str, str | None]) -> None:
    """``given`` has the options of ``read_limits``, with ``None`` for those that stay."""
    override = read_limits(**given)
    if not room.rules:
        raise ConfigurationError(
            f"no live worker declares {room.name}, so its limit is unknown: start one, or give --app"
        )
    for rule in room.rules.values():
        check_override(rule, {**room.override, **override})
    room_store(room.store).control(room.id, limit, override=override)


def reset_limit(room: KnownRoom, limit: str | None) -> None:
    room_store(room.store).control(room.id, limit, reset=True)
