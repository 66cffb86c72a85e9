"""Refuses, as it is sent, an item of ``@coalesce`` that is part of something which one call for many cannot serve."""

from __future__ import annotations

import functools
from typing import Any

import celery

from later_plugins.coalescing.decorator import Coalesce
from later_plugins.core.errors import ConfigurationError
from later_plugins.core.host_api import ROOMS

from .internals import known_task

_CANVAS = {"chain": "in a chain", "chord": "in a chord", "link": "given a link", "link_error": "given a link_error"}


@functools.cache
def watch_sending() -> None:
    """Called at the first use of ``@coalesce``. Celery's signals cannot stop a message."""
    send_task = celery.Celery.send_task

    @functools.wraps(send_task)
    def checked(app: Any, name: str, args: Any = None, kwargs: Any = None, *more: Any, **options: Any) -> Any:
        if found := _coalesce_on(app, name):
            found.item_of(args or (), kwargs or {})
            if part := next(filter(options.get, _CANVAS), None):
                raise _refusal(name, part)
        for later in options.get("chain") or ():
            if _coalesce_on(app, later["task"]):
                raise _refusal(later["task"], "chain")
        return send_task(app, name, args, kwargs, *more, **options)

    celery.Celery.send_task = checked  # type: ignore[method-assign,assignment]


def _coalesce_on(app: Any, name: str) -> Coalesce | None:
    declared = getattr(getattr(type(known_task(app, name)), "run", None), ROOMS, ())
    return next((each for each in declared if isinstance(each, Coalesce)), None)


def _refusal(task: str, part: str) -> ConfigurationError:
    return ConfigurationError(
        f"{task} has @coalesce, so it cannot be {_CANVAS[part]}: add its items to a Batch, and use on_complete, "
        "or send them from an ordinary task"
    )
