"""Turns a call into the message that ``apply_async`` would have sent, without sending it."""

from __future__ import annotations

import inspect
from datetime import datetime
from typing import TYPE_CHECKING, Any

from celery.utils.functional import maybe_list
from celery.utils.time import maybe_iso8601, maybe_make_aware
from kombu import serialization
from kombu.exceptions import EncodeError

from later_plugins.core.calls import Call
from later_plugins.core.durations import milliseconds
from later_plugins.core.errors import ConfigurationError, SerializationError
from later_plugins.core.messages import Message, Route
from later_plugins.core.times import instant

from .envelope import RETRIES_HEADER, Envelope, broker_priority, rank

if TYPE_CHECKING:
    from .host import CeleryHost


class _Catcher:
    """Stands in for a producer."""

    envelope: Envelope

    def publish(self, body: Any, *, serializer: str, headers: dict[str, Any], **properties: Any) -> None:
        content_type, encoding, data = serialization.dumps(body, serializer)
        self.envelope = Envelope.of(data, content_type or "", encoding or "", headers, properties)


def moment(app: Any, value: str | datetime | None) -> int | None:
    """One of Celery's times, in milliseconds."""
    parsed: Any = maybe_iso8601(value)
    return None if parsed is None else instant(maybe_make_aware(parsed, app.timezone), "eta")


def serialize(host: CeleryHost, call: Call, job_id: str) -> Message:
    app, task, args, kwargs = host.app, call.target, call.args, dict(call.kwargs)
    options = _options(app, call)
    if task is not None:
        if task.typing and hasattr(task, "__header__"):
            task.__header__(*args, **kwargs)
        if dump := getattr(task, "_dump_pydantic_arguments", None):
            args, kwargs = dump(args, kwargs)
    times = _times(app, options)
    options = app.amqp.router.route(options, call.task, args, kwargs, task)
    queue = _queue(app, options)
    described = {name: options.pop(name) for name in _described(app) & options.keys()}
    if not kwargs:
        described.setdefault("kwargsrepr", "{}")  # Celery is slow to work that out
    message = app.amqp.as_task_v2(job_id, call.task, args, kwargs, **described, **options)
    for stamp in described.get("stamped_headers", ()):
        options.pop(stamp)
    try:
        app.amqp.send_task_message(catcher := _Catcher(), call.task, message, **options)
    except EncodeError as error:
        raise SerializationError(f"the arguments of {call.task} cannot be serialized: {error}") from error
    return Message(
        call.task,
        Route(host.broker, queue),
        catcher.envelope.dumps(),
        priority=rank(app, options.get("priority")) if call.priority is None else call.priority,
        redelivers=bool(task and task.acks_late),
        **times,
    )


_parameters: set[str] = set()


def _described(app: Any) -> set[str]:
    """The options that go into a message's headers and body, rather than to the producer."""
    if not _parameters:
        _parameters.update(inspect.signature(app.amqp.as_task_v2).parameters)
    return _parameters


def _options(app: Any, call: Call) -> dict[str, Any]:
    if "task_id" in call.options:
        raise ConfigurationError("a call cannot set task_id, since each job gets its own: use key= to find it again")
    task = call.target
    priority = None if call.priority is None else broker_priority(app, call.priority)
    defaults = {**task._get_exec_options(), "ignore_result": task.ignore_result} if task else {}
    ours = {"queue": call.queue, "priority": priority, "time_limit": call.timeout and call.timeout / 1_000}
    options: dict[str, Any] = {
        name: value for layer in (defaults, call.options, ours) for name, value in layer.items() if value is not None
    }
    for given, name in (("link", "callbacks"), ("link_error", "errbacks")):
        if given in options:
            options[name] = maybe_list(options.pop(given))
    if call.retries is not None:
        options["headers"] = {**options.get("headers", {}), RETRIES_HEADER: call.retries}
    return options


def _times(app: Any, options: dict[str, Any]) -> dict[str, Any]:
    """Takes ``countdown``, ``eta`` and ``expires`` out of the options: the store keeps these times."""
    countdown, eta, expires = (options.pop(name, None) for name in ("countdown", "eta", "expires"))
    relative = isinstance(expires, int | float)
    return {
        "delay": None if countdown is None else milliseconds(countdown, "countdown"),
        "due": moment(app, eta),
        "lifetime": milliseconds(expires, "expires") if relative else None,
        "deadline": None if relative else moment(app, expires),
    }


def _queue(app: Any, options: dict[str, Any]) -> str:
    """The queue that the options lead to. A routing key, unless the queue's own, picks among the app's queues."""
    queue = options.get("queue") or app.amqp.default_queue
    key = options.get("routing_key")
    if key and key != queue.routing_key:
        exchange = getattr(options.get("exchange"), "name", options.get("exchange"))
        for other in app.amqp.queues.values():
            if other.routing_key == key and exchange in (None, getattr(other.exchange, "name", None)):
                return str(other.name)
        if queue.name == app.conf.task_default_queue:
            raise ConfigurationError(f"no queue of the app has routing_key={key!r}: name one with .set(queue=...)")
    return str(queue.name)
