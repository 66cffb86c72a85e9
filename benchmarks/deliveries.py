"""Notes each message of a task called ``limited``. It counts in the transport, which no way of publishing avoids."""

from kombu.transport.redis import Channel

from .notes import note


def _counted_put(channel, queue, message, put=Channel._put, **options):
    if message["headers"].get("task", "").endswith(".limited"):
        note("delivery", 0)
    return put(channel, queue, message, **options)


def count_deliveries() -> None:
    Channel._put = _counted_put
