"""Amazon SQS as the broker, played by moto."""

import boto3
import pytest

from later_plugins import BatchResults, defer
from tests.support.rig import Rig


@pytest.fixture(scope="module")
def shared(request):
    with Rig(request, "celery-sqs-redis", backend=False) as rig:
        yield rig


@pytest.fixture
def rig(shared):
    with shared.active():
        yield shared


def received(queue, **options):
    sqs = boto3.client("sqs")
    url = sqs.get_queue_url(QueueName=queue)["QueueUrl"]
    everything = {"AttributeNames": ["All"], "MessageAttributeNames": ["All"], "MaxNumberOfMessages": 10}
    return url, sqs.receive_message(QueueUrl=url, **everything, **options)["Messages"]


@pytest.mark.filterwarnings("ignore::later_plugins.NoWorkerWarning")
def test_the_group_id_and_message_attributes_are_kept(rig):
    attributes = {"tenant": {"DataType": "String", "StringValue": "acme"}}
    defer(rig.call("echo").set(queue="orders.fifo", MessageGroupId="acme", message_attributes=attributes))
    [message] = received("orders.fifo")[1]
    assert (message["Attributes"]["MessageGroupId"], message["MessageAttributes"]) == ("acme", attributes)


def test_a_job_that_is_too_large_runs_from_the_store_and_a_second_delivery_is_recognised(rig):
    with rig.batch() as batch:
        batch.extend({key: rig.call("echo", key * size) for key, size in [("a", 1), ("b", 900_000), ("c", 1)]})
    job = rig.send("hourly", "key", "twice", queue="other")
    url, [message] = received("other", VisibilityTimeout=0)
    boto3.client("sqs").send_message(QueueUrl=url, MessageBody=message["Body"])
    rig.jobs.hourly_room.set_limit(times=9)
    last = rig.send("hourly", "key", "last", queue="other")

    worker = rig.worker(kind="threads", queues=["default", "other"])
    assert BatchResults(batch.id).wait(60).succeeded == 3
    rig.wait_for_state(job.id, "succeeded"), rig.wait_for_state(last.id, "succeeded")
    worker.stop()
    assert (len(rig.notes("echo")), sorted(rig.values("hourly"))) == (3, ["last", "twice"])
