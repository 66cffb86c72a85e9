"""The gate in a worker's main process: sees each message before Celery's own strategy does."""

from __future__ import annotations

import logging
import threading
import zlib
from collections import deque
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from celery.worker import state

from later_plugins.core.errors import ConfigurationError, StoreUnavailable
from later_plugins.core.messages import Message, Outcome, Route
from later_plugins.rooms.task_rooms import rooms_of
from later_plugins.runtime.arrival import Received, WrongStore, arrive
from later_plugins.runtime.reports import report_unstarted
from later_plugins.storage.base import waiting_up_to
from later_plugins.storage.current import current_store

from .envelope import HEADER, Envelope, Stamp, rank
from .host import host_of
from .templates import moment

log = logging.getLogger("later")

_RETRY_IN = 0.25
_HAND_BACK_IN = 2
_LONG_AGO = "2000-01-01T00:00:00+00:00"


@dataclass
class _Delivery:
    message: Any
    ack: Callable[..., None]
    reject: Callable[..., None]
    proceed: Callable[[], object]
    """Hands the message to Celery's strategy."""
    received: Received
    base: int


class Gate:
    """An exception out of a strategy ends the worker, so a message that cannot be judged is kept unacknowledged."""

    def __init__(self, task: Any, consumer: Any, strategy: Callable[..., object]) -> None:
        self._task, self._consumer, self._strategy = task, consumer, strategy
        self._host = host_of(task.app)
        self._rooms = rooms_of(self._host, task, task.name)
        self._stalled: deque[_Delivery] = deque()
        self._lock = threading.Lock()

    def __call__(self, message: Any, body: Any, ack: Any, reject: Any, callbacks: Any, **more: Any) -> object:
        def proceed() -> object:
            return self._strategy(message, body, ack, reject, callbacks, **more)

        if self._host.auditor.counting:  # behind an exchange, finding a message's queue may take a round trip
            with suppress(Exception):
                self._host.auditor.count(_queue_of(message, self._consumer))
        if not (self._rooms or HEADER in message.headers):
            return proceed()
        stamp = Stamp.read(message.headers, message.headers.get("id") or (body or {}).get("id"))
        message.headers.pop(HEADER, None)
        try:
            fields, args, kwargs = _contents(message)
        except Exception as error:  # Celery refuses the message for the same reason
            if stamp:
                report_unstarted(self._host, stamp.ticket.id, Outcome.failed(error))
            raise

        if stamp and stamp.ended:
            _announce(message, fields["id"], stamp.ended, proceed)
            return None
        revoked = fields["id"] in state.revoked
        if revoked and stamp:
            report_unstarted(self._host, stamp.ticket.id, Outcome("cancelled"))
        if revoked or not (self._rooms or stamp):
            return proceed()

        base, redelivered = stamp.base if stamp else 0, bool(message.delivery_info.get("redelivered"))
        received = Received(
            fields["id"],
            base + (fields.get("retries") or 0),
            stamp.ticket if stamp else None,
            self._rooms,
            args,
            kwargs,
            lambda: self._parked_form(message, fields),
            early=bool(fields.get("eta")),
            redelivered=redelivered,
            digest=None if stamp else _digest(message.body),
        )
        delivery = _Delivery(message, ack, reject, proceed, received, base)
        with self._lock:
            if self._stalled:
                self._stalled.append(delivery)
                return None
        try:
            action = self._judge(delivery)
        except (StoreUnavailable, ConfigurationError) as error:
            log.error("%s; %s is held until that is mended", error, self._task.name)
            self._stalled.append(delivery)
            self._consumer.timer.call_after(_RETRY_IN, self._judge_stalled)
            return None
        return action()

    def _judge_stalled(self) -> None:
        """Runs on Celery's timer, which on some brokers is another thread."""
        more = True
        while more:
            try:
                action = self._judge(self._stalled[0])
            except (StoreUnavailable, ConfigurationError):
                self._consumer.timer.call_after(_RETRY_IN, self._judge_stalled)
                return
            with self._lock:
                self._stalled.popleft()
                more = bool(self._stalled)
            try:
                action()
            except Exception:
                log.exception("Celery could not take a job of %s", self._task.name)

    def _judge(self, delivery: _Delivery) -> Callable[[], object]:
        message, received = delivery.message, delivery.received
        try:
            with waiting_up_to(0):
                arrival = arrive(current_store(self._host), received)
        except (StoreUnavailable, ConfigurationError):
            raise
        except Exception as error:
            log.error("%s", error, exc_info=not isinstance(error, WrongStore))
            return self._hand_back(delivery)
        if arrival.action == "run":
            stamp = Stamp(arrival.ticket, delivery.base, None, received.nonce, arrival.refusal)
            message.headers.update({HEADER: stamp.dumps(), "eta": None})
            return delivery.proceed
        if arrival.state in ("cancelled", "expired"):
            return lambda: _announce(message, received.id, arrival.state, delivery.proceed)
        return lambda: delivery.ack(log, self._consumer.connection_errors)

    def _hand_back(self, delivery: _Delivery) -> Callable[[], object]:
        def requeue() -> None:
            self._consumer.qos.decrement_eventually()
            delivery.reject(log, self._consumer.connection_errors, True)

        def hold() -> None:
            self._consumer.qos.increment_eventually()
            self._consumer.timer.call_after(_HAND_BACK_IN, requeue)

        return hold

    def _parked_form(self, message: Any, fields: Mapping[str, Any]) -> Message:
        app, retries = self._task.app, fields.get("retries") or 0
        envelope = Envelope.of(
            message.body, message.content_type, message.content_encoding, message.headers, message.properties, retries
        )
        return Message(
            self._task.name,
            Route(self._host.broker, _queue_of(message, self._consumer)),
            envelope.dumps(),
            priority=rank(app, message.properties.get("priority")),
            due=moment(app, fields.get("eta")),
            deadline=moment(app, fields.get("expires")),
            redelivers=bool(self._task.acks_late),
        )


def _contents(message: Any) -> tuple[Mapping[str, Any], Any, Any]:
    """A message's fields and arguments, in either of Celery's protocols."""
    payload = message.payload
    if isinstance(payload, dict):
        return {**payload, **message.headers}, payload.get("args") or (), payload.get("kwargs") or {}
    return message.headers, payload[0], payload[1]


def _digest(body: str | bytes) -> str:
    return f"{zlib.crc32(body.encode() if isinstance(body, str) else body):x}"


def _announce(message: Any, task_id: str, ending: str, proceed: Callable[[], object]) -> None:
    """Have Celery discard the message in its own way, so that its result, its signal and any chord follow."""
    revoked = task_id in state.revoked
    if ending == "expired":
        message.headers["expires"] = _LONG_AGO
    else:
        state.revoked.add(task_id)
    proceed()
    if not revoked:
        state.revoked.discard(task_id)  # the job may be run again under its id


def _queue_of(message: Any, consumer: Any) -> str:
    """The queue that a message came from, which it does not say itself."""
    info = message.delivery_info
    if not info.get("exchange"):
        return str(info["routing_key"])
    reader = consumer.task_consumer
    names = [name for name, tag in reader._active_tags.items() if tag == info.get("consumer_tag")]
    if not names:  # a virtual transport routes for itself
        bound = message.channel._lookup(info["exchange"], info["routing_key"])
        names = [queue.name for queue in reader.queues if queue.name in bound]
    return str(names[0] if names else reader.queues[0].name)
