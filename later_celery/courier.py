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


class Courier:
    def __init__(self, app: Any) -> None:
        self._app = weakref.proxy(app)
        self._lock = threading.Lock()
        self._connection: Any = None
        self._declared: set[str] = set()

    @staticmethod
    def of(app: Any) -> Courier:
        return _couriers.get(app) or _couriers.setdefault(app, Courier(app))

    def send(self, messages: Sequence[tuple[str, Envelope]]) -> None:
        """Send each to its queue alone, through the default exchange, and return once the broker has them."""
        reused = self._connection is not None
        try:
            self._send(messages)
        except Exception:
            if not reused:
                raise
            self._send(messages)  # the broker may only have closed an idle connection

    def depth(self, queue: str) -> int:
        """How many messages are ready in a queue."""
        with self._connected() as connection:
            if connection.transport.driver_type == "redis":  # where a passive declaration ignores global_keyprefix
                return int(connection.default_channel.queue_declare(queue).message_count)
            return self._depth(connection, queue) or 0

    def _send(self, messages: Sequence[tuple[str, Envelope]]) -> None:
        with self._connected() as connection:
            for queue in {queue for queue, _ in messages} - self._declared:
                # Declaring a queue that exists, without the arguments that its own app gave it, is an error.
                if self._depth(connection, queue) is None:
                    self._app.amqp.queues[queue](connection.default_channel).declare()
                self._declared.add(queue)
            producer: Any = Producer(connection.default_channel, auto_declare=False)
            # Newer kombu can pipeline them.
            with producer.batch() if len(messages) > 1 and hasattr(producer, "batch") else nullcontext():
                for queue, envelope in messages:
                    producer.publish(
                        envelope.body,
                        exchange="",
                        routing_key=queue,
                        content_type=envelope.content_type,
                        content_encoding=envelope.content_encoding,
                        headers=dict(envelope.headers),
                        timeout=_TIMEOUT,
                        confirm_timeout=_TIMEOUT,
                        **envelope.properties,
                    )

    @staticmethod
    def _depth(connection: Any, queue: str) -> int | None:
        try:
            return int(connection.default_channel.queue_declare(queue, passive=True).message_count)
        except connection.channel_errors as error:
            if "NOT_FOUND" not in str(error):
                raise
            return None

    @contextmanager
    def _connected(self) -> Iterator[Any]:
        with self._lock:
            if self._connection is None:
                options = {"confirm_publish": True, "max_retries": 0, "socket_timeout": _TIMEOUT}
                self._connection = self._app.connection_for_write(transport_options=options, heartbeat=0)
                self._declared = set()
            try:
                yield self._connection
            except BaseException:
                broken, self._connection = self._connection, None
                with suppress(Exception):
                    broken.collect()
                raise


_couriers: weakref.WeakKeyDictionary[Any, Courier] = weakref.WeakKeyDictionary()
_inherited: list[Courier] = []


def _after_fork() -> None:
    # The parent's sockets are neither used nor closed here: closing one would shut it down for the parent too.
    _inherited.extend(_couriers.values())
    _couriers.clear()


os.register_at_fork(after_in_child=_after_fork)
