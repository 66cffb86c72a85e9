"""On a Redis broker, spares a job that the store holds from being held twice.

Redis has no acknowledgements, so kombu writes a copy of each message that a worker takes, and deletes it at the
acknowledgement, with a round trip for each. For a message that the store can send again, the copy is put off for a
moment, and one that is acknowledged by then never has any.
"""

from __future__ import annotations

import logging
import threading
from typing import TYPE_CHECKING, Any

from kombu.transport import redis, virtual

from .envelope import Stamp

if TYPE_CHECKING:
    _RedisQoS = Any
else:
    _RedisQoS = redis.QoS
_MemoryQoS: Any = virtual.QoS

log = logging.getLogger("later")

MOMENT = 0.1


class _Unacked(_RedisQoS):  # type: ignore[misc]
    """The lock is for Celery's timer, which runs on another thread with some pools and during a shutdown."""

    _timer: Any
    _lock: threading.RLock
    _uncopied: dict[str, Any]
    _timer_set = False

    def append(self, message: Any, delivery_tag: str) -> None:
        stamp = Stamp.read(message.headers, message.headers.get("id"))
        if not (stamp and stamp.stored):
            super().append(message, delivery_tag)
            return
        message.headers = dict(message.headers)  # the gate changes them, and a copy must have those that came
        with self._lock:
            _MemoryQoS.append(self, message, delivery_tag)
            self._uncopied[delivery_tag] = message
            if not self._timer_set:
                self._timer_set = True
                self._timer.call_after(MOMENT, self._on_time)

    def ack(self, delivery_tag: str) -> None:
        with self._lock:
            if self._uncopied.pop(delivery_tag, None) is None:
                super().ack(delivery_tag)
            else:
                _MemoryQoS.ack(self, delivery_tag)

    # kombu puts a message back in its queue from the copy.

    def reject(self, delivery_tag: str, requeue: bool = False) -> None:
        with self._lock:
            self._copy()
            super().reject(delivery_tag, requeue)

    def restore_unacked(self, client: Any = None) -> None:
        with self._lock:
            self._copy()
            super().restore_unacked(client)

    def _on_time(self) -> None:
        with self._lock:
            self._timer_set = False
            try:
                self._copy()
            except Exception as error:  # the consumer meets a broken connection for itself
                log.warning("the broker has no copy of a prefetched job, which stays in the store: %r", error)

    def _copy(self) -> None:
        for tag in list(self._uncopied):
            super().append(self._uncopied.pop(tag), tag)


def put_off_copies(consumer: Any) -> None:
    """Leaves alone a channel that keeps its messages in some other way."""
    qos = consumer.task_consumer.channel.qos
    if type(qos) is _RedisQoS:
        vars(qos).update(_timer=consumer.timer, _lock=threading.RLock(), _uncopied={})
        qos.__class__ = _Unacked
