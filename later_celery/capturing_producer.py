"""A producer that keeps the message which Celery gives it, and needs no connection."""

from __future__ import annotations

import re
from contextlib import nullcontext
from datetime import datetime
from typing import TYPE_CHECKING, Any

from kombu import serialization
from kombu.common import Broadcast

from later_plugins.core.errors import ConfigurationError
from later_plugins.core.messages import Message, Route
from later_plugins.core.times import instant

from .envelope import Envelope, rank
from .internals import known_task, maybe_iso8601, maybe_make_aware, stand_in_connection

if TYPE_CHECKING:
    from .host import CeleryHost

# Celery sends a delayed message for a quorum queue here, with the delay's bits in front of its routing key.
_DELAY_EXCHANGE, _DELAY_BITS = "celery_delayed_27", 28


class CapturingProducer:
    """Pass it as ``producer=`` to ``apply_async`` or ``send_task``, then ask for its ``message``."""

    connection = stand_in_connection(nullcontext)
    serializer = None

    def __init__(self, app: Any) -> None:
        self._app = app
        self.envelope: Envelope | None = None
        self.body: Any = None
        """As it was before it was serialized."""
        self.fields: dict[str, Any] = {}
        """The task's name, id, times and so on: the headers, or in protocol 1 the body."""
        _hide_from(app.backend)

    def publish(
        self,
        body: Any,
        *,
        headers: dict[str, Any],
        serializer: str,
        exchange: Any = "",
        routing_key: str | None = None,
        declare: Any = None,
        **properties: Any,
    ) -> None:
        fields = headers if "task" in headers else body
        if "task" not in fields:  # the task-sent event
            return
        if self.envelope is not None:
            raise ConfigurationError(
                f"sending {self.fields['task']} also sent {fields['task']} with the same options, and a call is one "
                "job: in the override of apply_async or send_task, pass `producer` and `task_id` on only once"
            )
        if properties.get("reply_to") == self._app.thread_oid:  # this thread waits for no reply, and may be long gone
            del properties["reply_to"]
        content_type, encoding, data = serialization.dumps(body, serializer)
        retries = fields.get("retries") or 0
        self.envelope = Envelope.of(data, content_type or "", encoding or "", headers, properties, retries)
        self.body, self.fields = body, dict(fields)
        self._address = (getattr(exchange, "name", exchange) or "", routing_key or "", list(declare or ()))

    def message(self, host: CeleryHost, queue: str | None = None) -> Message | None:
        """What was published, if anything, for ``queue`` or else the queue that the broker would have put it in."""
        if self.envelope is None:
            return None
        app, name = self._app, self.fields["task"]
        return Message(
            name,
            Route(host.broker, queue or _queue(app, *self._address)),
            self.envelope.dumps(),
            priority=rank(app, self.envelope.properties.get("priority")),
            due=moment(app, self.fields.get("eta")),
            deadline=moment(app, self.fields.get("expires")),
            redelivers=bool(getattr(known_task(app, name), "acks_late", False)),
        )


def moment(app: Any, value: str | datetime | None) -> int | None:
    """One of Celery's times, in milliseconds."""
    parsed: Any = maybe_iso8601(value)
    return None if parsed is None else instant(maybe_make_aware(parsed, app.timezone), "eta")


def _hide_from(backend: Any) -> None:
    """A backend gets ready for each sent task's result, by subscribing in Redis or declaring a queue in the broker."""
    prepare = backend.on_task_call
    if getattr(prepare, "skips_captures", False):
        return

    def on_task_call(producer: Any, task_id: str) -> Any:
        return None if isinstance(producer, CapturingProducer) else prepare(producer, task_id)

    vars(on_task_call)["skips_captures"] = True
    backend.on_task_call = on_task_call


def _queue(app: Any, exchange: str, key: str, declared: list[Any]) -> str:
    if not exchange:
        return key
    delayed = exchange == _DELAY_EXCHANGE
    if delayed:
        key = key.split(".", _DELAY_BITS)[-1]
    for queue in (*declared, *app.amqp.queues.values()):
        for binding in () if isinstance(queue, Broadcast) else (queue, *queue.bindings):
            if binding.exchange and (delayed or binding.exchange.name == exchange) and _accepts(binding, key):
                return str(queue.name)
    if declared and declared[0].name != app.conf.task_default_queue:
        return str(declared[0].name)
    raise ConfigurationError(
        f"no one queue of the app has routing_key={key!r} on the exchange {exchange!r}: name one with .set(queue=...)"
    )


def _accepts(binding: Any, key: str) -> bool:
    if binding.exchange.type != "topic":
        return bool(binding.exchange.type == "fanout" or binding.routing_key == key)
    wildcards = {"*": r"\.[^.]*", "#": r"(\..*)?"}
    pattern = "".join(wildcards.get(word) or re.escape(f".{word}") for word in binding.routing_key.split("."))
    return re.fullmatch(pattern, f".{key}") is not None
