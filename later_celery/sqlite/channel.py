"""AMQP's channel methods, on the broker's tables."""

from __future__ import annotations

from collections import OrderedDict
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple
from uuid import uuid4

from amqp.protocol import queue_declare_ok_t
from kombu.exceptions import ChannelError
from kombu.transport import virtual
from kombu.transport.base import to_rabbitmq_queue_arguments  # type: ignore[attr-defined]
from kombu.utils import json

from later_plugins.core.calls import MAX_PRIORITY
from later_plugins.core.errors import ConfigurationError

from . import queues
from .lease import Delivery, Lease
from .queues import BROKER, SQL

if TYPE_CHECKING:
    from .transport import Transport

    # The published stubs for virtual transports leave out most of what a subclass needs.
    _Channel = Any
else:
    _Channel = virtual.Channel

EXCHANGE_TYPES = frozenset({"direct", "topic", "fanout"})
_TRANSIENT = 1


class _Consumer(NamedTuple):
    queue: str
    no_ack: bool
    callback: Callable[[Any], object]


def _not_found(kind: str, name: str) -> Exception:
    return ChannelError(f"NOT_FOUND - no {kind} {name!r}", (50, 10), f"Channel.{kind}_declare", 404)


class Channel(_Channel):  # type: ignore[misc]
    """Takes from kombu's virtual channel only the form of a message: routes and deliveries live in the file."""

    def __init__(self, connection: Transport, **options: Any) -> None:
        super().__init__(connection, **options)
        self._transport = connection
        self._store = connection.store
        self._lease = Lease(self._store, connection.visibility_timeout)
        self._turns: OrderedDict[str, _Consumer] = OrderedDict()
        self._prefetch = 0
        self.last_turn = 0

    def exchange_declare(self, exchange: str = "", type: str = "direct", passive: bool = False, **_: Any) -> None:
        if (type := type or "direct") not in EXCHANGE_TYPES:
            raise ConfigurationError(f"the SQLite broker has direct, topic and fanout exchanges, and no {type!r}")
        with self._store.step(BROKER, write=not passive) as step:
            if not passive:
                step.execute(SQL.declare_exchange, {"name": exchange, "type": type})
            elif step.value(SQL.exchange_type, (exchange,)) is None:
                raise _not_found("exchange", exchange)

    def exchange_delete(self, exchange: str, **_: Any) -> None:
        with self._store.step(BROKER) as step:
            step.execute(SQL.unbind_exchange, (exchange,))
            step.execute(SQL.delete_exchange, (exchange,))

    def prepare_queue_arguments(self, arguments: dict[str, Any], **options: Any) -> Any:
        return to_rabbitmq_queue_arguments(arguments, **options)

    def queue_declare(self, queue: str = "", passive: bool = False, **options: Any) -> Any:
        queue = queue or f"amq.gen-{uuid4()}"
        if not passive:
            temporary = bool(options.get("exclusive") or options.get("auto_delete"))
            with self._store.step(BROKER, durable=not temporary) as step:
                queues.declare(step, queue, temporary, (options.get("arguments") or {}).get("x-expires"))
            if options.get("exclusive"):
                self._lease.use(queue)
        with self._store.step(BROKER, write=False) as step:
            if not queues.exists(step, queue):
                raise _not_found("queue", queue)
            return queue_declare_ok_t(queue, step.value(SQL.size, (queue,)), 0)

    def queue_bind(self, queue: str, exchange: str = "", routing_key: str = "", **_: Any) -> None:
        with self._store.step(BROKER) as step:
            queues.declare(step, queue)
            step.execute(SQL.bind, (exchange, routing_key or "", queue))

    def queue_unbind(self, queue: str, exchange: str = "", routing_key: str = "", **_: Any) -> None:
        with self._store.step(BROKER) as step:
            step.execute(SQL.unbind, (exchange, routing_key or "", queue))

    def queue_purge(self, queue: str, **_: Any) -> int:
        with self._store.step(BROKER) as step:
            queues.sweep(step)
            return step.execute(SQL.purge, (queue,)).rowcount

    def queue_delete(self, queue: str, if_unused: bool = False, if_empty: bool = False, **_: Any) -> None:
        with self._store.step(BROKER) as step:
            if (if_unused and step.value(SQL.is_used, (queue,))) or (if_empty and step.value(SQL.any_ready, (queue,))):
                return
            queues.delete(step, queue)
        self._lease.leave(queue)

    def basic_publish(self, message: dict[str, Any], exchange: str, routing_key: str, **_: Any) -> None:
        self._inplace_augment_message(message, exchange, routing_key)
        envelope = json.dumps(message)
        if '"__type__"' in envelope:
            json.loads(envelope)  # a header that kombu cannot read back fails here, and not in every worker
        priority = max(-MAX_PRIORITY, min(int(message["properties"].get("priority") or 0), MAX_PRIORITY))
        persistent = message["properties"].get("delivery_mode") != _TRANSIENT
        with self._store.step(BROKER, durable=persistent) as step:
            if exchange:
                targets = queues.route(step, exchange, routing_key or "")
            else:
                if persistent:  # a job waits for its queue to be declared; a reply to a client that left does not
                    queues.declare(step, routing_key)
                targets = {routing_key} if persistent or queues.exists(step, routing_key) else set()
            for queue in targets:
                step.execute(SQL.put, (queue, priority, envelope))
                step.notify(queues.topic(queue))

    def basic_consume(
        self, queue: str, no_ack: bool, callback: Callable[[Any], object], consumer_tag: str, **_: Any
    ) -> None:
        self._lease.use(queue)
        self._turns[consumer_tag] = _Consumer(queue, no_ack, callback)
        self._transport.listen(queue)

    def basic_cancel(self, consumer_tag: str) -> None:
        if (consumer := self._turns.pop(consumer_tag, None)) and not self.consumes(consumer.queue):
            self._transport.ignore(consumer.queue)
            self._lease.leave(consumer.queue)

    def basic_get(self, queue: str, no_ack: bool = False, **_: Any) -> Any:
        delivery = self._lease.take([queue], [queue] if no_ack else [])
        return delivery and self._message(delivery)

    def basic_ack(self, delivery_tag: str, multiple: bool = False) -> None:
        tags = list(self._lease.held) if multiple and delivery_tag in self._lease.held else [delivery_tag]
        for tag in tags[: tags.index(delivery_tag) + 1]:
            self.basic_reject(tag)

    def basic_reject(self, delivery_tag: str, requeue: bool = False) -> None:
        self._lease.settle(delivery_tag, requeue=requeue)
        if self._prefetch:
            self._transport.nudge()

    def basic_recover(self, requeue: bool = False) -> None:
        for tag in list(self._lease.held):
            self.basic_reject(tag, requeue=True)

    def basic_qos(self, prefetch_size: int = 0, prefetch_count: int = 0, apply_global: bool = False) -> None:
        self._prefetch = prefetch_count
        self._transport.nudge()

    def close(self) -> None:
        consumers, self._turns = self._turns, OrderedDict()
        for consumer in consumers.values():
            self._transport.ignore(consumer.queue)
        self._lease.close()
        super().close()

    @property
    def full(self) -> bool:
        """Whether the prefetch limit holds back the next message."""
        return 0 < self._prefetch <= len(self._lease.held)

    @property
    def consuming(self) -> bool:
        return bool(self._turns)

    @property
    def acknowledges(self) -> bool:
        """True of a worker's tasks, and not of its remote control."""
        return any(not consumer.no_ack for consumer in self._turns.values())

    def consumes(self, queue: str) -> bool:
        return any(consumer.queue == queue for consumer in self._turns.values())

    def fetch(self) -> Callable[[], object] | None:
        """Take one message, from the queues in turn, and return the call that delivers it."""
        full = self.full
        tags: dict[str, str] = {}
        for tag, consumer in self._turns.items():
            if consumer.no_ack or not full:
                tags.setdefault(consumer.queue, tag)
        consumers = {queue: self._turns[tag] for queue, tag in tags.items()}
        no_ack = [queue for queue, consumer in consumers.items() if consumer.no_ack]
        if not tags or (delivery := self._lease.take(list(tags), no_ack)) is None:
            return None
        if tags[delivery.queue] in self._turns:
            self._turns.move_to_end(tags[delivery.queue])
        message = self._message(delivery)
        message.delivery_info["consumer_tag"] = tags[delivery.queue]
        return lambda: consumers[delivery.queue].callback(message)

    def _message(self, delivery: Delivery) -> Any:
        raw = json.loads(delivery.envelope)
        raw["properties"]["delivery_tag"] = delivery.tag
        raw["properties"]["delivery_info"]["redelivered"] = delivery.redelivered
        return self.Message(raw, channel=self)
