import pytest
import sentry_sdk
from celery import Celery
from sentry_sdk.integrations.celery import CeleryIntegration
from sentry_sdk.integrations.rq import RqIntegration
from sentry_sdk.transport import Transport

import later_celery
import later_rq
from later_plugins.jobs.store import job_store
from later_plugins.storage.current import current_store

from .conftest import WAYS


class Nowhere(Transport):
    def capture_envelope(self, envelope):
        if event := envelope.get_event():
            errors.append(event["exception"]["values"][-1]["value"])


errors = []
sentry_sdk.init(
    transport=Nowhere(),
    traces_sample_rate=1,
    default_integrations=False,
    integrations=[CeleryIntegration(), RqIntegration()],
)
app = Celery("shop", broker="memory://")
received = []


@app.task
def on_celery(*args):
    received.append(sentry_sdk.get_current_span().trace_id)


@app.task(bind=True)
def flaky(self):
    if self.request.retries < 2:
        raise OSError
    return "third time"


def on_rq(*args):
    received.append(sentry_sdk.get_current_span().trace_id)


@pytest.mark.parametrize("call", [later_celery.call(on_celery), later_rq.call(on_rq)], ids=["celery", "rq"])
def test_a_job_joins_its_senders_trace_and_a_run_has_its_own(later, send, call):
    received.clear()
    with sentry_sdk.start_span(name="request") as request:
        WAYS[send.way](call)
    later.advance("3h")
    if send.way in ("every", "created", "subscriber"):
        assert len(set(received) - {request.trace_id}) == (1 if send.way == "subscriber" else 3)
    else:
        assert received == [request.trace_id]


def test_a_retry_is_still_the_same_job(later):
    job = later_celery.defer(later_celery.call(flaky).set(retries=2))
    later.advance("1h")
    assert (job.status(), job.result()) == ("succeeded", "third time")


@app.task
def doomed():
    """Sentry wraps a task once, so only in its first test is that done in a worker's order."""


@pytest.mark.parametrize("call", [later_celery.call(doomed), later_rq.call(on_rq)], ids=["celery", "rq"])
def test_a_job_that_fails_in_the_store_is_an_event(later, call):
    errors.clear()
    job = later_celery.defer(call, delay="1h")
    job_store(current_store()).end(job.id, "failed", '{"type": "Lost", "message": "its worker died"}')
    later.advance("1s")
    assert errors == ["Lost: its worker died"]
