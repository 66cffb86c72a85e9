"""Refuses, as it is sent, an item of ``@coalesce`` that is part of something which one call for many cannot serve."""

from __future__ import annotations

import functools
from collections.abc import Mapping
from typing import Any

import celery

from later_plugins.coalescing.decorator import Coalesce
from later_plugins.core.errors import ConfigurationError
from later_plugins.core.host_api import ROOMS

from .internals import known_task

_CANVAS = {"chain": "in a chain", "chord": "in a chord", "link": "given a link", "link_error": "given a link_error"}
_MAPS = ("celery.map", "celery.starmap")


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
        if name in _MAPS:
            _check(app, (kwargs or {}).get("task"), "map")
        _check(app, options.get("chain"), "chain")
        _check(app, [options.get("chord"), options.get("link")], None)
        return send_task(app, name, args, kwargs, *more, **options)

    celery.Celery.send_task = checked  # type: ignore[method-assign,assignment]


def _check(app: Any, canvas: Any, part: str | None) -> None:
    """Look through what a message will send later. ``part`` is what that is in, if an item cannot be there."""
    if not isinstance(canvas, Mapping):
        for each in canvas or ():
            _check(app, each, part)
        return
    kind, inner, options = canvas.get("subtask_type"), canvas.get("kwargs") or {}, canvas.get("options") or {}
    part = part or next(filter(options.get, _CANVAS), None)
    if kind == "chord":
        _check(app, inner.get("header"), "chord")
        _check(app, inner.get("body"), part)
    elif kind in ("chain", "group"):
        _check(app, inner.get("tasks"), "chain" if kind == "chain" else part)
    elif kind:
        _check(app, inner.get("task"), "map")
    elif part and _coalesce_on(app, canvas["task"]):
        raise _refusal(canvas["task"], part)


def _coalesce_on(app: Any, name: str) -> Coalesce | None:
    declared = getattr(getattr(type(known_task(app, name)), "run", None), ROOMS, ())
    return next((each for each in declared if isinstance(each, Coalesce)), None)


def _refusal(task: str, part: str) -> ConfigurationError:
    if part == "map":  # which would call its body with one item, and not with a list
        return ConfigurationError(f"{task} has @coalesce, so it cannot be in map() or chunks(): send each item itself")
    return ConfigurationError(
        f"{task} has @coalesce, so it cannot be {_CANVAS[part]}: add its items to a Batch, and use on_complete, "
        "or send them from an ordinary task"
    )
