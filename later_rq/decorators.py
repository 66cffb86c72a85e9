"""What the ``job`` decorators of RQ, django-rq and Flask-RQ say about a function's jobs."""

from __future__ import annotations

import inspect
import sys
from typing import Any

from rq.decorators import job

from later_plugins.core.errors import ConfigurationError
from later_plugins.storage.redis import locate

from .internals import flask_queues

_OPTIONS = inspect.signature(job).parameters.keys() - {"queue", "connection", "queue_class"}


def decorator_of(function: Any) -> Any:
    """RQ's decorator, which django-rq's uses too, is kept only in the closure of the ``delay`` that it adds."""
    given: Any = getattr(function, "enqueue", None) or getattr(function, "delay", None)
    delay = given and inspect.unwrap(given, stop=_is_rqs)
    return inspect.getclosurevars(delay).nonlocals["self"] if _is_rqs(delay) else None


def _is_rqs(function: Any) -> bool:
    return getattr(function, "__globals__", {}).get("__name__") == job.__module__


def queue_of(decorator: Any) -> Any:
    queue = decorator.queue
    return decorator.queue_class(name=queue, connection=decorator.connection) if isinstance(queue, str) else queue


def options_of(decorator: Any) -> dict[str, Any]:
    given = {"job_timeout" if name == "timeout" else name: getattr(decorator, name) for name in _OPTIONS}
    return {name: value for name, value in given.items() if value is not None and value is not False}


def is_flask_job(function: Any) -> bool:
    module = sys.modules.get("flask_rq._job_wrapper")
    return module is not None and isinstance(function, module.JobWrapper)


def flask_queue(extension: Any, name: str) -> Any:
    """Of the current app, or where there is none, as in a pump, of the newest. ``None`` before any has been made."""
    try:
        apps = [extension.queues]
    except RuntimeError:
        apps = flask_queues(extension)
    queues = [queues[name] for queues in apps if name in queues]
    if apps and not queues:
        raise ConfigurationError(f"Flask-RQ has no queue {name!r}: add it to RQ_QUEUES")
    if len(queues) > 1 and len({locate(queue.connection) for queue in queues}) > 1:
        raise ConfigurationError(
            f"several Flask apps put the queue {name!r} on different Redis servers, and none is current: "
            "send the call inside `with app.app_context():`"
        )
    return queues[-1] if queues else None
