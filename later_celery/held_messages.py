"""The messages that need a store which is down: held for a while, and then sent to the tail of their queue."""

from __future__ import annotations

import logging
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from later_plugins.jobs.attempts import Completion
from later_plugins.runtime.runtime import WorkerRuntime

from .envelope import Envelope
from .publisher import Publisher

log = logging.getLogger("later")

Step = Callable[[], Callable[[], object]]
"""Something that needs the store, and gives what to do with its answer."""

ORIGINAL = "later_original"
"""On the copy of a message that Celery is given: the message as the broker gave it."""
REDELIVERED = "later_redelivered"
"""The header of a message that was put back, and that the store may know already."""

_MOST_HELD = 1_000
_LONGEST_HOLD = 20.0
"""In seconds, and shorter than the visibility timeout that an SQS queue has by default."""
_SHORTEST_HOLD = 0.02
_LAP = 1.0
"""A worker puts one message back at most once in so many seconds."""
_OF_ONE_DELIVERY = ("compression", "redelivered", "x-delivery-count", "x-acquired-count")


@dataclass
class Waiting:
    """A message and its step."""

    step: Step
    message: Any
    queue: Callable[[], str]
    """Finding it out may take a call to the broker."""
    acknowledge: Callable[[], object]
    job_id: str
    token: str
    in_doubt: bool = False
    """The step has failed, and the store may have made it all the same."""
    until: float = 0.0


class HeldMessages:
    """Nothing is rejected, since a quorum queue drops a message that has come back too often."""

    def __init__(self, consumer: Any, runtime: WorkerRuntime) -> None:
        self._consumer, self._runtime = consumer, runtime
        self._kept: deque[Waiting] = deque()
        """The prefetch count is raised for each of these, so that other messages flow past."""
        self._passing: deque[Waiting] = deque()
        self._unstorable: deque[Waiting] = deque()
        self._put_back: dict[str, float] = {}
        self._next_try = 0.0

    @property
    def first(self) -> Waiting | None:
        line = self._kept or self._passing
        return line[0] if line else None

    def add(self, waiting: Waiting) -> None:
        now = time.monotonic()
        # RabbitMQ ends a consumer that holds a message for long, and on a quorum queue its prefetch count is fixed.
        if len(self._kept) < _MOST_HELD and not self._passing and not self._is_amqp():
            waiting.until = now + _LONGEST_HOLD
            self._kept.append(waiting)
            self._consumer.qos.increment_eventually()
        else:
            waiting.until = max(self._put_back.get(waiting.job_id, 0) + _LAP, now + _SHORTEST_HOLD)
            self._passing.append(waiting)

    def add_unstorable(self, waiting: Waiting) -> None:
        """Its step failed for a reason of its own, so it is for another worker to try."""
        waiting.until, waiting.in_doubt = time.monotonic() + 2 * _LAP, True
        self._unstorable.append(waiting)

    def remove_first(self) -> None:
        self._remove(self._kept or self._passing)

    def wait(self) -> float:
        """The seconds until one is to be put back."""
        due = min((line[0].until for line in self._lines if line), default=float("inf"))
        return max(due, self._next_try) - time.monotonic()

    def put_back_due(self) -> None:
        """A message is acknowledged only when the broker has confirmed its copy."""
        if self.wait() > 0:
            return
        now = time.monotonic()
        self._put_back = {job_id: when for job_id, when in self._put_back.items() if now - when < _LAP}
        for line in self._lines:
            while line and line[0].until <= now and time.monotonic() < now + 0.1:
                waiting = line[0]
                if error := self._send(waiting):
                    log.warning("job %s could not go back to its queue, and is held: %r", waiting.job_id, error)
                    self._next_try = time.monotonic() + 5 * _LAP
                    return
                self._remove(line)
                self._put_back[waiting.job_id] = now
                self._take_back_start(waiting)
                waiting.acknowledge()

    def clear(self) -> None:
        """They were never acknowledged, and go back with the connection."""
        for line in self._lines:
            while line:
                self._take_back_start(line.popleft())

    def _take_back_start(self, waiting: Waiting) -> None:
        if waiting.in_doubt:
            self._runtime.link.tell_later(Completion.unbegun(waiting.job_id, waiting.token))

    @property
    def _lines(self) -> tuple[deque[Waiting], ...]:
        return self._kept, self._passing, self._unstorable

    def _send(self, waiting: Waiting) -> Exception | None:
        try:
            return Publisher.of(self._consumer.app).send([(waiting.queue(), _copy(waiting))]).get(0)
        except Exception as error:
            return error

    def _remove(self, line: deque[Waiting]) -> None:
        line.popleft()
        if line is self._kept:
            self._consumer.qos.decrement_eventually()

    def _is_amqp(self) -> bool:
        return bool(self._consumer.connection.transport.driver_type == "amqp")


def _copy(waiting: Waiting) -> Envelope:
    message = getattr(waiting.message, ORIGINAL)
    headers = {name: value for name, value in message.headers.items() if name not in _OF_ONE_DELIVERY}
    if waiting.in_doubt or message.delivery_info.get("redelivered"):
        headers[REDELIVERED] = True
    # SQS would drop a second message with the same one.
    properties = {name: value for name, value in message.properties.items() if name != "MessageDeduplicationId"}
    bare = Envelope.of(message.body, message.content_type, message.content_encoding, {}, properties)
    return replace(bare, headers=headers)
