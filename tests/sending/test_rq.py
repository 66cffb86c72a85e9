"""What an RQ application, its queue class or a decorator adds or decides when a job is sent."""

from datetime import timedelta

import pytest
import redis
import rq
from rq.decorators import job

import later_rq
from later_rq import ConfigurationError, call, defer, every, waiting_room
from later_rq.host import current_host, process

NOWHERE = redis.Redis(port=1)
runs = []


@pytest.fixture(autouse=True)
def fresh(monkeypatch):
    monkeypatch.setattr(process, "configured", {})
    runs.clear()


def plain(*args, **kwargs):
    runs.append(rq.get_current_job())


OPTIONS = {"timeout": 77, "result_ttl": 88, "failure_ttl": 99, "meta": {"a": 1}, "description": "mine"}


@waiting_room(times=100, period="1s")
@job("mail", connection=NOWHERE, retry=rq.Retry(2), **OPTIONS)
def decorated(*args):
    plain()


class TenantQueue(rq.Queue):
    sent = 0

    def enqueue(self, f, *args, region="eu", **kwargs):
        return super().enqueue(f, *args, **kwargs, region=region)

    def enqueue_call(self, *args, **kwargs):
        sent = super().enqueue_call(*args, **kwargs)
        sent.meta["after"] = "north"
        sent.save_meta()
        return sent

    def enqueue_job(self, job, **options):
        TenantQueue.sent += 1
        job.meta["before"] = "north"
        return super().enqueue_job(job, **options)


@pytest.mark.parametrize("name", ["default", "other"])
def test_a_queue_class_applies_once(send, name, monkeypatch):
    monkeypatch.setattr(TenantQueue, "sent", 0)
    later_rq.configure(queue=TenantQueue(connection=NOWHERE))
    send(call(plain).set(queue=name, region="us"))
    (run,) = runs
    assert (run.meta, run.kwargs, run.origin) == ({"before": "north", "after": "north"}, {"region": "us"}, name)
    assert TenantQueue.sent == 1


def test_sending_through_hooks_writes_nothing(redis_url):
    connection = redis.Redis.from_url(redis_url)
    later_rq.configure(queue=TenantQueue(connection=connection))
    assert current_host().broker
    before = set(connection.keys())
    current_host().serialize(call(plain).set(depends_on="another"), "id")
    assert set(connection.keys()) == before


def test_a_decorators_options_apply(send):
    send(call(decorated))
    (run,) = runs
    assert ({name: getattr(run, name) for name in OPTIONS}, run.origin, run.retries_left) == (OPTIONS, "mail", 2)


def test_a_decorators_connection_applies():
    assert call(decorated).host.connection is NOWHERE


def test_a_calls_own_options_and_queue_win_over_a_decorators(later):
    defer(call(decorated).set(queue="other", timeout="5s", retries=0, result_ttl=6))
    later_rq.Queue("third", connection=NOWHERE).defer(decorated)
    later.drain()
    seen = [(run.origin, run.timeout, run.retries_left, run.result_ttl) for run in runs]
    assert seen == [("other", 5, None, 6), ("third", 77, 2, 88)]


def test_arguments_named_like_rqs_options_stay_arguments(later):
    kwargs = {"ttl": 1, "description": "x", "args": [2], "job_id": "j", "f": 3, "job_timeout": 4}
    for name, value in kwargs.items():
        defer(call(plain, 7, **{name: value}))
    later.drain()
    assert [(tuple(run.args), run.kwargs) for run in runs] == [((7,), dict([pair])) for pair in kwargs.items()]


def test_an_override_may_put_a_job_off_or_refuse_it(later):
    class Slow(rq.Queue):
        def enqueue(self, f, *args, **kwargs):
            return self.enqueue_in(timedelta(hours=1), f, *args, **kwargs) if args else None

    later_rq.configure(queue=Slow(connection=NOWHERE))
    with pytest.raises(ConfigurationError, match="returned without sending"):
        defer(call(plain))
    handle = defer(call(plain, 1))
    later.advance("59m")
    assert (runs, handle.status()) == ([], "scheduled")
    later.advance("2m")
    assert len(runs) == 1


def test_declaring_a_schedule_enqueues_nothing(later, monkeypatch):
    monkeypatch.setattr(TenantQueue, "sent", 0)
    later_rq.configure(queue=TenantQueue(connection=NOWHERE))
    every("1h", call(plain)).status()
    later.drain()
    assert TenantQueue.sent == 0
    later.advance("2h")
    assert TenantQueue.sent == len(runs) == 2


@pytest.mark.parametrize(("typed", "meant"), [("qeue", "queue"), ("retires", "retries"), ("timout", "timeout")])
def test_a_mistyped_option_is_refused(later, typed, meant):
    with pytest.raises(ConfigurationError, match=f"no option '{typed}'; did you mean '{meant}'"):
        defer(call(plain).set(**{typed: 5}))
