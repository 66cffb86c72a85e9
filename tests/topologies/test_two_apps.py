"""Two applications in one process, with the same names for everything. No store is configured by hand."""

import pickle

import celery
import pytest
import redis

import later_celery
import later_rq
from later_plugins import (
    Batch,
    BatchResults,
    ConfigurationError,
    JobHandle,
    Schedule,
    Stream,
    WaitingRoom,
    Workflow,
    WorkflowRun,
    current_batch,
    defer,
)
from later_plugins.core import hosts
from later_plugins.core.messages import Route
from later_plugins.jobs.leases import leases
from later_plugins.jobs.store import job_store
from later_plugins.schedule import definition
from later_plugins.storage.opening import open_store
from later_plugins.streams import subscriptions
from later_plugins.streams.event import unwrap
from tests.support.clock import Clock
from tests.support.sim import Sim

pytestmark = pytest.mark.filterwarnings("ignore::later_plugins.NoWorkerWarning")


class App(Sim):
    def __init__(self, store, broker="sim"):
        self.broker, store.clock = broker, store.clock or Clock()
        super().__init__(store, store.clock)

    def _message(self, sent, redelivers):
        message = super()._message(sent, redelivers)
        message.route = Route(self.broker, sent.queue)
        return message


@pytest.fixture(autouse=True)
def alone(monkeypatch):
    monkeypatch.setattr(leases, "hold", lambda lease: None)
    monkeypatch.setattr(definition, "declared", {})
    monkeypatch.setattr(subscriptions, "declared", {})


@pytest.fixture
def apps(redis_url):
    return {name: App(open_store(redis_url, name)) for name in ("shop", "shop:eu")}


def test_two_stores_share_nothing(apps):
    made = {}
    for name, app in apps.items():
        room = WaitingRoom("api", times=1, period=10)
        app.task(room, name="limited")
        app.task(name="plain")
        with Batch("nightly", on_success=app.call("plain")) as batch:
            batch.extend(app.call("limited", name) for _ in range(2))
        flow = Workflow("flow")
        flow.step("only", app.call("plain", name))
        job = defer(app.call("plain", name), delay=5, key="key")
        made[name] = room, batch, job, flow.start(), Schedule.create("often", "10s", app.call("plain", name))
    for name, app in apps.items():
        room, batch, job, run, schedule = made[name]
        assert (room.status().waiting, job.status(), schedule.status().last_job) == (2, "scheduled", None)
        app.advance(10)
        assert (app.times("limited"), sorted(app.ran())) == ([0, 10], ["nightly", *[name] * 5])
        assert list(BatchResults(batch).results().values()) == [name] * 2
        assert job.result(0) == JobHandle(job.id).result(0) == pickle.loads(pickle.dumps(job)).result(0) == name
        assert run.results() == WorkflowRun(run.id).results() == {"only": name}
        assert schedule.status().last_job.status() == "succeeded"

    for ambiguous in (BatchResults("nightly").status, Schedule("often").status, lambda: JobHandle.find("key")):
        with pytest.raises(ConfigurationError, match="in the stores of several apps"):
            ambiguous()
    for name, app in apps.items():
        with hosts.using(app):
            assert (JobHandle.find("key").result(0), *BatchResults("nightly").results().values()) == (name,) * 3


def test_each_app_has_its_own_subscriptions_under_one_name(apps):
    for app in apps.values():
        app.task(name="plain")
        Stream("orders").subscribe(app.call("plain"), group="mail")
    for name, app in apps.items():
        with hosts.using(app):
            Stream("orders").publish("created", name)
    for name, app in apps.items():
        app.advance(1)
        assert [unwrap(event).data for event in app.ran()] == [name]


def test_a_batch_or_a_workflow_cannot_span_two_stores(apps):
    calls = [(app.task(name="plain"), app.call("plain", 1))[1] for app in apps.values()]
    with pytest.raises(ConfigurationError, match="another store"), Batch(on_complete=calls[0]) as batch:
        batch.add(calls[1])
    flow = Workflow("flow")
    flow.step("b", calls[1], after=flow.step("a", calls[0]))
    with pytest.raises(ConfigurationError, match="another store"):
        flow.start()


def test_two_brokers_in_one_store_share_a_named_room_and_never_a_job(redis_url):
    store = open_store(redis_url)
    apps = {name: App(store, name) for name in ("shop", "blog")}
    room = WaitingRoom("api", times=1, period=10)
    for name, app in apps.items():
        app.task(room, name="limited")
        app.task(name="plain")
        for _ in range(2):
            defer(app.call("limited", name))
        defer(app.call("plain", name), delay=5)
        Schedule.create("often", "40s", app.call("plain", name))
    for second in range(41):
        for app in [*apps.values()] * 2:  # either pump may do the other's due work
            app.clock.now = app.began + second * 1000
            app.advance(0)
    assert sorted(time for app in apps.values() for time in app.times("limited")) == [0, 10, 20, 30]
    assert {name: app.ran() for name, app in apps.items()} == {name: [name] * 4 for name in apps}


def nothing():
    pass


def celery_app(url, **options):
    app = celery.Celery("shop", broker=url, set_as_current=False)
    app.conf.update(options)
    return app


@pytest.mark.parametrize("host", ["celery", "rq"])
def test_a_real_host_keeps_its_jobs_beside_its_own_broker(host, redis_server):
    urls = [redis_server.fresh_url() for _ in range(2)]
    if host == "celery":
        later, owners = later_celery, [celery_app(url) for url in urls]
        calls = [later.call(app.task(name="job", shared=False)(nothing)) for app in owners]
    else:
        later, owners = later_rq, [later_rq.Queue(connection=redis.Redis.from_url(url)) for url in urls]
        calls = [queue._later_call("builtins.int") for queue in owners]
    for url, owner, call in zip(urls, owners, calls, strict=True):
        job = defer(call, delay="1h")
        with Batch() as batch:
            member = batch.add(call)
        with later.using(owner):
            Stream("orders").publish("created", url)
            assert [event.data for event in Stream("orders").replay()] == [url]
        assert {found.job.id for found in job_store(open_store(url)).scan()} == {job.id, member}
        assert (BatchResults(batch.id).status().total, JobHandle(job.id).cancel()) == (1, True)


def test_a_job_means_its_own_app(tmp_path):
    apps = [celery_app(f"later+sqlite:///{tmp_path}/{name}.db", task_always_eager=True) for name in "ab"]

    def count():
        Stream("seen").publish("job", None)
        return len(list(Stream("seen").replay())), BatchResults(current_batch().id).status().total

    for app in apps:
        with Batch("same") as batch:
            batch.add(later_celery.call(app.task(name="count", shared=False)(count)), key="only")
        assert BatchResults(batch).results() == {"only": [1, 1]}
