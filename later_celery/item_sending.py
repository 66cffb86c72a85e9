"""Refuses, as it is sent, an item of ``@coalesce`` that is part of something which one call for many cannot serve."""

from __future__ import annotations

import functools
from collections.abc import Iterator, Mapping
from typing import Any

import celery

from later_plugins.core.errors import ConfigurationError
from later_plugins.rooms.task_rooms import Gatherer

from .declarations import rooms_on
from .internals import known_task

_CANVAS = {"chain": "in a chain", "chord": "in a chord", "link": "given a link", "link_error": "given a link_error"}


@functools.cache
def watch_sending() -> None:
    """Called at the first use of ``@coalesce``. Celery's signals cannot stop a message."""
    send_task = celery.Celery.send_task

    @functools.wraps(send_task)
    def checked(app: Any, name: str, *args: Any, **options: Any) -> Any:
        for task, part in _parts(name, options):
            if coalesces(app, task):
                raise ConfigurationError(
                    f"{task} has @coalesce, so it cannot be {_CANVAS[part]}: add its items to a Batch, and use "
                    "on_complete, or send them from an ordinary task"
                )
        return send_task(app, name, *args, **options)

    celery.Celery.send_task = checked  # type: ignore[method-assign,assignment]


def coalesces(app: Any, name: str) -> bool:
    task = known_task(app, name)
    return task is not None and any(isinstance(each, Gatherer) for each in rooms_on(task))


def _parts(name: str, options: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    """The tasks that a message ties to others, and how."""
    yield from ((name, part) for part in _CANVAS if options.get(part))
    yield from ((later["task"], "chain") for later in options.get("chain") or ())
