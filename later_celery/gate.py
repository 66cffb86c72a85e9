"""The gate in a worker's main process: sees each message before Celery's own strategy does."""

from __future__ import annotations

import copy
import logging
import zlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from celery.exceptions import InvalidTaskError

from later_plugins.core.errors import ConfigurationError, StoreUnavailable
from later_plugins.core.ids import nonce
from later_plugins.core.messages import Message, Outcome, Route
from later_plugins.rooms.task_rooms import NO_ROOMS, rooms_of
from later_plugins.runtime.arrival import Received, WrongStore, arrive, is_ours
from later_plugins.runtime.runtime import WorkerRuntime

from .capturing_producer import moment
from .endings import discard
from .envelope import Envelope, rank
from .held_messages import ORIGINAL, REDELIVERED, Waiting
from .internals import bound_queues, consumer_tags
from .internals import worker_state as state
from .record_ref import RecordRef, count, header_in
from .send_ids import send_id_of, send_time_of
from .slots import Deliver
from .strategies import hand_to_strategy
from .tracking import KEY, Tracking, arguments_of

log = logging.getLogger("later")


@dataclass
class _Delivery:
    message: Any
    fields: Mapping[str, Any]
    ref: RecordRef | None
    ack: Callable[..., None]
    reject: Callable[..., None]
    proceed: Callable[..., object]
    """Hands the message to Celery's strategy, with the functions that acknowledge and reject it."""
    token: str


class Gate:
    """An exception out of a strategy ends the worker, so a message that cannot be judged is kept unacknowledged."""

    def __init__(
        self, runtime: WorkerRuntime, task: Any, consumer: Any, strategy: Callable[..., object], *, uses_the_pool: bool
    ) -> None:
        """If the strategy does not use the pool, messages cannot be parked, and the body takes its turn in place."""
        self.strategy, self.uses_the_pool = strategy, uses_the_pool
        self._task, self._consumer, self._dispatcher = task, consumer, consumer.later_dispatcher
        self._runtime = runtime
        self._rooms = rooms_of(self._runtime.host, task, task.name) if uses_the_pool else NO_ROOMS

    def run_started(self, tracking: Tracking, deliver: Deliver) -> None:
        if self.uses_the_pool:
            self._dispatcher.slots.run_started(tracking, deliver)
        else:
            hand_to_strategy(self._runtime, self._task, tracking, deliver)

    def __call__(self, message: Any, body: Any, ack: Any, reject: Any, callbacks: Any, **more: Any) -> object:
        priority = message.properties.get("priority")
        self._dispatcher.note_message(priority if isinstance(priority, int) else None)
        ref = None
        if header_in(message.headers) in message.headers:
            ref = RecordRef.read(message.headers, message.headers.get("id") or (body or {}).get("id"))
        if not (ref or self._rooms):
            return self.strategy(message, body, ack, reject, callbacks, **more)

        message = _opened(message, ref)
        try:
            payload = message.payload
            fields = {**payload, **message.headers} if isinstance(payload, dict) else message.headers
            _check(self._task.app, fields)
            revoked = fields["id"] in state.revoked
        except Exception as error:  # Celery refuses the message for the same reason, and records nothing
            if ref:
                self._runtime.report_unstarted(ref.id, Outcome.failed(error), seen=False)
            raise

        def proceed(on_ack: Any, on_reject: Any) -> object:
            return self.strategy(message, body, on_ack, on_reject, callbacks, **more)

        if ref and ref.ended:
            discard(message, fields["id"], ref.ended, partial(proceed, ack, reject))
            return None
        if revoked and ref and ref.content_type and ref.store == self._runtime.store.known_id:
            self._runtime.report_revoked(ref.id)  # the store tells Celery once, and may have done so
            ack(log, self._consumer.connection_errors)
            return None
        if revoked and ref:
            self._runtime.report_unstarted(ref.id, Outcome("cancelled"))
        if revoked:
            return proceed(ack, reject)
        delivery = _Delivery(message, fields, ref, ack, reject, proceed, nonce())
        needs_no_step = self.uses_the_pool and not self._rooms
        if ref and ref.content_type and needs_no_step and ref.store == self._runtime.store.known_id:
            return self._prefetch(delivery, ref)
        self._dispatcher.ask_store(self._waiting(delivery))
        return None

    def _prefetch(self, delivery: _Delivery, ref: RecordRef) -> object:
        """A published job with no room is started when it gets a slot, and needs no step before."""
        ticket, queue = ref.ticket(delivery.fields.get("retries")), _queue_of(delivery.message, self._consumer)
        setattr(delivery.message, KEY, Tracking(ticket, delivery.token, queue, eta=ref.eta))
        return delivery.proceed(delivery.ack, delivery.reject)

    def _judge(self, delivery: _Delivery) -> Callable[[], object]:
        message, store = delivery.message, self._runtime.store
        acknowledge = partial(delivery.ack, log, self._consumer.connection_errors)
        try:
            queue = _queue_of(message, self._consumer)
            start = arrive(store, self._received(delivery, queue), slot_is_free=self._dispatcher.has_free_slot)
        except (StoreUnavailable, ConfigurationError):
            raise
        except WrongStore:
            return acknowledge
        except Exception:
            log.exception("job %s could not be stored, and goes back to its queue", delivery.fields["id"])
            return partial(self._dispatcher.held.add_unstorable, self._waiting(delivery))
        if start.verdict.action != "run":
            return acknowledge

        def run() -> None:
            acknowledge()
            eta = delivery.fields.get("eta") or (delivery.ref.eta if delivery.ref else None)
            setattr(message, KEY, tracking := Tracking(start.ticket, start.token, queue, start, eta))
            message.headers["eta"] = None
            self.run_started(tracking, lambda settled: delivery.proceed(settled, settled))

        return run

    def _received(self, delivery: _Delivery, queue: str) -> Received:
        message, fields, ref = delivery.message, delivery.fields, delivery.ref
        ticket = ref.ticket(fields.get("retries")) if ref else None
        if ref and ticket and not is_ours(self._runtime.store, ticket, ref.published):
            ticket = None
        send_id = send_id_of(message.headers, message.properties)
        return Received(
            fields["id"],
            ticket.attempt if ticket else count(fields.get("retries")),
            ticket,
            self._rooms,
            *arguments_of(message.payload),
            partial(self._parked_form, message, fields, queue, ref),
            # SQS never says so, but two messages with one send id are one message.
            redelivered=bool(send_id or message.delivery_info.get("redelivered")),
            digest=None if ticket else _digest(message.body, send_id),
            token=delivery.token,
        )

    def _waiting(self, delivery: _Delivery) -> Waiting:
        message, job_id = delivery.message, delivery.ref.id if delivery.ref else delivery.fields["id"]
        step, queue = partial(self._judge, delivery), partial(_queue_of, message, self._consumer)
        acknowledge = partial(delivery.ack, log, self._consumer.connection_errors)
        return Waiting(step, message, queue, acknowledge, job_id, delivery.token)

    def _parked_form(self, message: Any, fields: Mapping[str, Any], queue: str, ref: RecordRef | None) -> Message:
        app, retries, info = self._task.app, count(fields.get("retries")), message.delivery_info
        delivery = {name: info.get(name) for name in ("exchange", "routing_key", "redelivered") if name in info}
        headers = {**message.headers, "eta": fields.get("eta")}
        envelope = Envelope.of(
            message.body, message.content_type, message.content_encoding, headers, message.properties, retries, delivery
        )
        if ref and ref.eta:
            envelope = replace(envelope, eta=ref.eta)
        return Message(
            self._task.name,
            Route(self._runtime.host.broker, queue),
            envelope.dumps(),
            priority=rank(app, message.properties.get("priority")),
            due=moment(app, fields.get("eta")),
            deadline=moment(app, fields.get("expires")),
            redelivers=bool(self._task.acks_late),
            sent=send_time_of(message.properties),
        )


def _check(app: Any, fields: Mapping[str, Any]) -> None:
    """Such a message could never be stored, and would go back to its queue for ever."""
    if not isinstance(fields.get("id"), str):
        raise InvalidTaskError(f"a task's id must be text, not {fields.get('id')!r}")
    for name in ("eta", "expires"):
        try:
            moment(app, fields.get(name))
        except Exception as error:
            raise InvalidTaskError(f"invalid {name} value {fields[name]!r}: {error}") from error


def _opened(message: Any, ref: RecordRef | None) -> Any:
    """A copy without our header and seal. The transport may put the original back in its queue."""
    opened = copy.copy(message)
    opened.headers = dict(message.headers)
    setattr(opened, ORIGINAL, message)
    if opened.headers.pop(REDELIVERED, None):
        opened.delivery_info = {**message.delivery_info, "redelivered": True}
    if ref:
        del opened.headers[header_in(message.headers)]
        opened.content_type = ref.content_type or message.content_type
    return opened


def _digest(body: str | bytes, send_id: str) -> str:
    return f"{zlib.crc32(body.encode() if isinstance(body, str) else body):x}{send_id}"


def _queue_of(message: Any, consumer: Any) -> str:
    """The queue that a message came from, which it does not say itself."""
    info = message.delivery_info
    if not info.get("exchange"):
        return str(info["routing_key"])
    reader = consumer.task_consumer
    names = [name for name, tag in consumer_tags(reader).items() if tag == info.get("consumer_tag")]
    if not names:  # a virtual transport routes for itself
        bound = bound_queues(message.channel, info["exchange"], info["routing_key"])
        names = [queue.name for queue in reader.queues if queue.name in bound]
    return str(names[0] if names else reader.queues[0].name)
