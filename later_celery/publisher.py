"""Publishes raw messages, on a connection of its own."""

from __future__ import annotations

import os
import threading
import weakref
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from typing import Any

from kombu import Producer

from .envelope import Envelope

_TIMEOUT = 10


class Publisher:
    def __init__(self, app: Any) -> None:
        self._app = weakref.proxy(app)
        self._lock = threading.Lock()
        self._connection: Any = None
        self._producer: Any = None
        self._declared: set[str] = set()

    @staticmethod
    def of(app: Any) -> Publisher:
        return _publishers.get(app) or _publishers.setdefault(app, Publisher(app))

    def send(self, messages: Sequence[tuple[str, Envelope]]) -> dict[int, Exception]:
        """Send each once, to its queue alone, and return when the broker has them: with its errors, by position."""
        errors: dict[int, Exception] = {}
        done = 0
        while done < len(messages):
            reused, stop = self._connection is not None, len(messages)
            unreachable: tuple[type[Exception], ...] = (Exception,)
            try:
                with self._connected() as connection:
                    unreachable = (*connection.connection_errors, OSError)
                    self._declare(connection, {queue for queue, _ in messages})
                    producer: Any = self._producer or Producer(connection.default_channel, auto_declare=False)
                    self._producer = producer
                    # Newer kombu can pipeline them to Redis, where they get through or fail together.
                    together = hasattr(producer, "batch") and connection.transport.driver_type == "redis"
                    with producer.batch() if together and len(messages) > 1 else nullcontext():
                        for position in range(done, len(messages)):
                            stop = len(messages) if together else position + 1
                            _publish(producer, *messages[position])
                            done = done if together else stop
                    done = len(messages)
            except Exception as error:
                if not reused and isinstance(error, unreachable):  # an old connection may only have been closed as idle
                    stop = len(messages)
                errors |= dict.fromkeys(range(done, stop), error)
                done = stop
        return errors

    def send_to_exchange(self, exchange: str, key: str, envelope: Envelope) -> None:
        """On a connection that lasts only for this, since one that has been idle may have been closed."""
        with self._connect() as connection:
            _publish(Producer(connection.default_channel, auto_declare=False), key, envelope, exchange)

    def _declare(self, connection: Any, queues: set[str]) -> None:
        for queue in queues - self._declared:
            # Declaring a queue that exists, without the arguments that its own app gave it, is an error.
            if not _exists(connection, queue):
                self._app.amqp.queues[queue](connection.default_channel).declare()
            self._declared.add(queue)

    def _connect(self) -> Any:
        options = {"confirm_publish": True, "max_retries": 0, "socket_timeout": _TIMEOUT}
        return self._app.connection_for_write(transport_options=options, heartbeat=0)

    @contextmanager
    def _connected(self) -> Iterator[Any]:
        with self._lock:
            if self._connection is None:
                self._connection = self._connect()
                self._declared, self._producer = set(), None
            try:
                yield self._connection
            except BaseException:
                broken, self._connection = self._connection, None
                with suppress(Exception):
                    broken.collect()
                raise


def _exists(connection: Any, queue: str) -> bool:
    """Asked on a channel of its own: RabbitMQ answers no by closing it, and it would reopen without confirmations."""
    connection.ensure_connection(max_retries=0)
    with connection.channel() as channel:
        try:
            channel.queue_declare(queue, passive=True)
        except connection.channel_errors as error:
            if "NOT_FOUND" not in str(error):
                raise
            return False
    return True


def _publish(producer: Any, key: str, envelope: Envelope, exchange: str = "") -> None:
    properties = dict(envelope.properties)
    if "user_id" in properties and producer.connection.transport.driver_type == "amqp":
        del properties["user_id"]  # RabbitMQ refuses a message in the name of any user but the connection's
    producer.publish(
        envelope.body,
        exchange=exchange,
        routing_key=key,
        content_type=envelope.content_type,
        content_encoding=envelope.content_encoding,
        headers=dict(envelope.headers),
        timeout=_TIMEOUT,
        confirm_timeout=_TIMEOUT,
        **properties,
    )


_publishers: weakref.WeakKeyDictionary[Any, Publisher] = weakref.WeakKeyDictionary()
_inherited: list[Publisher] = []


def _after_fork() -> None:
    # The parent's sockets are neither used nor closed here: closing one would shut it down for the parent too.
    _inherited.extend(_publishers.values())
    _publishers.clear()


os.register_at_fork(after_in_child=_after_fork)
