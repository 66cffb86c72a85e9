"""A call's options, as ``apply_async`` takes them."""

from __future__ import annotations

import inspect
from typing import Any

import celery

from later_plugins.core.calls import Call, overrides, refuse_mistyped
from later_plugins.core.durations import milliseconds
from later_plugins.core.errors import ConfigurationError

from .envelope import broker_priority
from .internals import MapRoute
from .record_ref import RETRIES_HEADER

_KNOWN = (
    *("countdown", "eta", "expires", "time_limit", "soft_time_limit", "ignore_result", "link", "link_error", "headers"),
    *("shadow", "argsrepr", "kwargsrepr", "origin", "serializer", "stamped_headers"),
    *("exchange", "exchange_type", "routing_key", "router", "route_name", "declare", "mandatory", "immediate"),
    *("retry", "retry_policy", "confirm_timeout", "add_to_parent", "result_cls", "root_id", "parent_id"),
    *("group_id", "group_index", "chord", "chain", "replaced_task_nesting"),
    *("correlation_id", "reply_to", "priority", "delivery_mode", "message_id", "type", "app_id", "compression"),
    *("MessageGroupId", "MessageDeduplicationId", "message_attributes"),  # SQS
)


def options_of(app: Any, call: Call) -> dict[str, Any]:
    _check(app, call)
    priority = None if call.priority is None else broker_priority(app, call.priority)
    ours = {"queue": call.queue, "priority": priority, "time_limit": call.timeout and call.timeout / 1_000}
    options: dict[str, Any] = {
        name: value for layer in (call.options, ours) for name, value in layer.items() if value is not None
    }
    if "countdown" in options:
        options["countdown"] = milliseconds(options["countdown"], "countdown") / 1_000
    if "headers" in options:  # hooks write to them, and a call may be sent many times
        options["headers"] = dict(options["headers"])
    if call.retries is not None:
        options.setdefault("headers", {})[RETRIES_HEADER] = call.retries
    return options


def sending_overrides(app: Any, task: Any) -> list[Any]:
    """The application's own versions of ``apply_async`` and ``send_task``."""
    return [*overrides(task, celery.Task, "apply_async"), *overrides(app, celery.Celery, "send_task")]


def _check(app: Any, call: Call) -> None:
    if "task_id" in call.options:
        raise ConfigurationError("a call cannot set task_id, since each job gets its own: use key= to find it again")
    for name in call.options.keys() & {"producer", "publisher", "connection"}:
        raise ConfigurationError(f"a call cannot set {name}, since any worker may publish it: use a task of that app")
    if call.options.keys() - _KNOWN:
        hooks = sending_overrides(app, call.target)
        named = [name for hook in hooks for name in inspect.signature(hook).parameters]
        routers = not all(isinstance(route, MapRoute) for route in app.amqp.routes)
        known = [*_KNOWN, *named, *(call.options.get("stamped_headers") or ())]
        refuse_mistyped(call, known, "a call on Celery", open_ended=bool(hooks or routers))
