"""Calls to Celery tasks."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import celery

from later_plugins.core.call_types import checks_arguments
from later_plugins.core.calls import Call
from later_plugins.core.errors import ConfigurationError
from later_plugins.core.text import check_name

from .declarations import unwrapped
from .host import current_host, host_of
from .internals import known_task, task_of


@checks_arguments
def call(task: Any, /, *args: Any, **kwargs: Any) -> Call:
    """A call to a task, given as itself or by name."""
    if isinstance(task, str):
        host, name = current_host(), check_name(task, "a task's name").strip()
        return Call(host, known_task(host.app, name), name, args, kwargs)
    task = unwrapped(task)
    if isinstance(task, celery.Signature):
        given = from_signature(task)
        return replace(given, args=(*args, *given.args), kwargs={**given.kwargs, **kwargs})
    if not isinstance(task, celery.Task):
        what = getattr(task, "__qualname__", type(task).__name__)
        raise ConfigurationError(f"{what} is not a Celery task, so no worker could run it: decorate it with @app.task")
    return Call(host_of(task.app), task, task.name, args, kwargs)


def from_signature(signature: Any) -> Call:
    if signature.subtask_type:
        raise ConfigurationError(
            f"a Celery {signature.subtask_type} is several jobs, and a call is one: use a Batch or a Workflow, "
            "or a task that calls self.replace()"
        )
    task = unwrapped(task_of(signature))
    host = host_of(task.app if task else signature.app)
    given = Call(
        host, task, signature.task, tuple(signature.args), dict(signature.kwargs), immutable=signature.immutable
    )
    own = {"priority": signature.options.get("priority")}  # a signature's keeps its broker's sense
    return replace(given, options=own).set(**signature.options | {"priority": None})
