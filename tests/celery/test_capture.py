"""The producer that keeps a message. Nothing listens at the app's addresses, so any connection would fail."""

from datetime import datetime, timezone

import pytest
from celery import Celery
from kombu import Exchange, Queue
from kombu.common import Broadcast

from later_celery import ConfigurationError, configure
from later_celery.capturing_producer import CapturingProducer
from later_celery.envelope import Envelope
from later_celery.host import host_of

NOON = datetime(2100, 1, 1, 12, tzinfo=timezone.utc)
TOPIC, DIRECT = Exchange("topics", "topic"), Exchange("direct")


def caught(settings, queue_given=None, **options):
    app = Celery("shop", set_as_current=False, broker="amqp://localhost:1")
    configure(store="redis://localhost:1")
    app.conf.update(settings)

    @app.task(name="job", shared=False, acks_late=True)
    def task(): ...

    capture = CapturingProducer(app)
    assert capture.message(host_of(app)) is None
    task.apply_async(producer=capture, **options)
    return capture.message(host_of(app), queue=queue_given)


@pytest.mark.parametrize(
    "settings",
    [
        {"result_backend": "redis://localhost:1"},
        {"result_backend": "rpc://"},
        {"task_send_sent_event": True},
        {"task_protocol": 1},
    ],
    ids=str,
)
def test_a_message_is_caught_whole_without_a_connection(settings):
    message = caught(settings, queue="mail", retries=2, priority=4, eta=NOON, expires=NOON.replace(hour=13))
    noon = NOON.timestamp() * 1_000
    assert (message.task, message.route.queue, message.priority, message.redelivers) == ("job", "mail", 4, True)
    assert (message.due, message.deadline, Envelope.loads(message.payload).retries) == (noon, noon + 3_600_000, 2)


def test_what_sqs_reads_is_kept_and_so_is_a_reply_address_that_was_given():
    attributes = {"tenant": {"DataType": "Binary", "BinaryValue": b"\xff"}}
    given = {"MessageGroupId": "g", "MessageDeduplicationId": "d", "message_attributes": attributes, "reply_to": "me"}
    assert given.items() <= Envelope.loads(caught({}, **given).payload).properties.items()
    assert "reply_to" not in Envelope.loads(caught({}).payload).properties


@pytest.mark.parametrize(
    ("options", "queue"),
    [
        ({}, "celery"),
        ({"queue": "feeds"}, "feeds"),
        ({"queue": "feeds", "routing_key": "feed.a.b"}, "feeds"),
        ({"exchange": "topics", "routing_key": "feed"}, "feeds"),
        ({"exchange": "topics", "routing_key": "image.png"}, "images"),
        ({"exchange": "direct", "routing_key": "m"}, "mail"),
        ({"queue": "images", "countdown": 60}, "images"),
        ({"queue": "images", "queue_given": "other"}, "other"),
        ({"exchange": "topics", "routing_key": "image.png.big"}, None),
        ({"queue": "everyone"}, None),
    ],
    ids=str,
)
def test_the_queue_is_the_one_that_the_broker_would_choose(options, queue):
    queues = [
        Queue("celery"),
        Queue("feeds", TOPIC, "feed.#"),
        Queue("images", TOPIC, "image.*", queue_arguments={"x-queue-type": "quorum"}),
        Queue("mail", DIRECT, "m"),
        Broadcast("everyone"),
    ]
    if queue:
        assert caught({"task_queues": queues}, **options).route.queue == queue
    else:
        with pytest.raises(ConfigurationError, match="no one queue of the app"):
            caught({"task_queues": queues}, **options)
