"""Sends a Celery app's limited backlog, and counts its messages."""

import time

from kombu.transport.redis import Channel

from .notes import note


def _counted_put(channel, queue, message, put=Channel._put, **options):
    if message["headers"].get("task", "").endswith(".limited"):
        note("delivery", 0)
    return put(channel, queue, message, **options)


def send_with_bystander(limited, plain, count: int) -> float:
    """Gives the time at which the one unlimited job was sent."""
    for number in range(count):
        limited.delay(number)
    sent = time.time()
    plain.delay(0, "bystander")
    return sent


def count_deliveries() -> None:
    """Those of a task called ``limited``, in the transport, which no way of publishing can go round."""
    Channel._put = _counted_put
