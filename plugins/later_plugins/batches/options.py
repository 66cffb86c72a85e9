"""The options of a batch."""

from __future__ import annotations

from typing import TypedDict

from ..core.call_types import AnyPartialCall
from ..core.durations import Duration, milliseconds
from ..core.errors import ConfigurationError
from ..core.text import shown


class BatchOptions(TypedDict, total=False):
    """The keywords of ``Batch``, for the methods that pass them on."""

    on_success: AnyPartialCall | None
    on_complete: AnyPartialCall | None
    max_failures: int | None
    keep: Duration | None
    keep_unread: Duration | None
    on_commit: bool | str


def stored_options(max_failures: int | None, **times: Duration | None) -> dict[str, int]:
    """Those that were given, as its record has them."""
    options = {name: milliseconds(time, name, positive=True) for name, time in times.items() if time is not None}
    if max_failures is not None:
        if isinstance(max_failures, bool) or not isinstance(max_failures, int) or not 0 <= max_failures < 2**53:
            raise ConfigurationError(f"max_failures={shown(max_failures)} must be a whole number, zero or more")
        options["max_failures"] = max_failures
    return options
