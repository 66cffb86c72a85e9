"""What a Celery application adds or decides when a job is sent."""

from datetime import datetime, timedelta, timezone

import celery
import pytest
from celery import signals

from later_celery import Batch, ConfigurationError, Schedule, Workflow, call, defer, every, waiting_room
from later_celery.envelope import Envelope
from later_plugins.core.times import to_datetime


class TenantApp(celery.Celery):
    def send_task(self, *args, headers=None, **options):
        return super().send_task(*args, headers={"by_app": "north", **(headers or {})}, **options)


@pytest.fixture
def make(later):
    """Makes a task whose ``apply_async`` is ``override(send, args, kwargs, **options)``."""

    def make(override=None, app_class=celery.Celery, room=lambda body: body, settings=(), **attributes):
        app, runs = app_class("shop", set_as_current=False, broker="memory://"), []
        app.conf.update(dict(settings))

        class Overriding(app.Task):
            def apply_async(self, args=None, kwargs=None, **options):
                return override(super().apply_async, args, kwargs, **options)

        @app.task(name="job", base=Overriding if override else app.Task, bind=True, shared=False, **attributes)
        @room
        def job(self, *args, tenant=None):
            runs.append({**vars(self.request), "time": later.store.now()})

        job.runs = runs
        return job

    return make


@pytest.fixture
def published():
    """The ids for which Celery's publish signals fired. The first also adds a header."""
    ids = {"before": [], "after": []}

    def before(headers, **_):
        ids["before"].append(headers["id"])
        headers["by_signal"] = "north"

    def after(headers, **_):
        ids["after"].append(headers["id"])

    signals.before_task_publish.connect(before)
    signals.after_task_publish.connect(after)
    yield ids
    signals.before_task_publish.disconnect(before)
    signals.after_task_publish.disconnect(after)


def adding(send, args, kwargs, headers=None, **options):
    headers = {"by_task": "north", **(headers or {})}
    return send(args, {**kwargs, "tenant": "north"}, **options | {"headers": headers, "queue": "tenants"})


def message_of(job_call):
    return job_call.host.serialize(job_call, "id")


def test_overrides_and_signals_apply_once(make, send, published):
    job = make(adding, TenantApp)
    send(call(job))
    (run,) = job.runs
    assert [run["by_app"], run["by_task"], run["by_signal"], run["kwargs"]["tenant"]] == ["north"] * 4
    assert run["delivery_info"]["routing_key"] == "tenants"
    assert len(published["before"]) == len(published["after"]) == 1


def test_a_name_goes_through_send_task(make):
    job_call = call(make(app_class=TenantApp).app.signature("elsewhere"))
    assert Envelope.loads(message_of(job_call).payload).headers["by_app"] == "north"


def test_an_eager_task_goes_through_apply_async_and_runs_once(make):
    job = make(adding, settings={"task_always_eager": True})
    defer(call(job))
    assert [(run["headers"]["by_task"], run["kwargs"]) for run in job.runs] == [("north", {"tenant": "north"})]


def test_an_override_that_drops_its_options_still_sends_one_job_and_other_tasks_go_out_as_usual(make, later):
    def careless(send, args, kwargs, **_):
        audit.delay()
        return send(args, kwargs)

    job = make(careless)
    audit = job.app.task(name="audit", shared=False)(audited := _recorder())
    handle = defer(call(job), delay="1h")
    later.drain()
    assert (job.runs, audited.calls) == ([], [()])
    later.advance("1h")
    assert [run["id"] for run in job.runs] == [handle.id]


def _recorder():
    def record(*args):
        record.calls.append(args)

    record.calls = []
    return record


@pytest.mark.parametrize(
    ("override", "cause"),
    [
        (lambda *_, **__: None, "returned without sending job"),
        (lambda send, *args, **options: [send(*args, **options) for _ in "ab"], "a call is one job"),
    ],
)
def test_an_override_that_does_not_send_one_job_is_named(make, override, cause):
    with pytest.raises(ConfigurationError, match=cause):
        defer(call(make(override)))


def test_an_overrides_seconds_count_from_the_launch_and_its_dates_stay(make, later):
    began, noon = later.store.now(), datetime(2100, 1, 1, 12, tzinfo=timezone.utc)
    job = make(lambda send, *args, **options: send(*args, **options | {"countdown": 60}), expires=90)
    flow = Workflow("flow")
    flow.step("second", call(job), after=flow.step("first", call(job)))
    flow.start()
    later.advance("1h")
    assert [run["time"] - began for run in job.runs] == [60_000, 120_000]

    dated = make(lambda send, *args, **options: send(*args, **options | {"eta": noon, "expires": noon + timedelta(1)}))
    message = message_of(call(dated))
    assert (to_datetime(message.due), message.deadline - message.due) == (noon, 86_400_000)
    assert (message.delay, message.lifetime) == (None, None)


def test_a_room_reads_the_arguments_that_an_override_gives(make, later):
    def swapping(send, args, kwargs, **options):
        return send(args, {"tenant": "north"}, **options)

    job = make(swapping, room=waiting_room(times=1, period="1h", key="tenant"))
    for tenant in "ab":
        defer(call(job, tenant=tenant))
    later.drain()
    assert len(job.runs) == 1


def test_declaring_a_schedule_runs_no_hook_and_each_run_is_sent_by_itself(make, later, published):
    sent = []
    job = make(lambda send, *args, **options: sent.append(send(*args, **options).id))
    assert every("1h", call(job).set(queue="slow")).status().queue == "slow"
    later.drain()
    assert (sent, published["before"], published["after"]) == ([], [], [])
    later.advance("3h")
    assert [run["id"] for run in job.runs] == sent == published["before"] == published["after"]
    assert len(set(sent)) == 3


def test_a_run_that_an_override_refuses_does_not_end_its_schedule(make, later, caplog):
    steps = [lambda: 1 / 0, lambda: False, lambda: True]
    job = make(lambda send, *args, **options: steps.pop(0)() and send(*args, **options))
    schedule = every("1h", call(job))
    later.advance("2h")
    assert (job.runs, schedule.status().last_job, caplog.text.count("passes over a run")) == ([], None, 2)
    later.advance("1h")
    assert [run["id"] for run in job.runs] == [schedule.status().last_job.id]


def test_a_job_is_the_parent_of_what_it_sends_but_not_of_a_schedules_runs(make, later):
    job = make()

    @job.app.task(shared=False, bind=True)
    def parent(self):
        with Batch() as batch:
            batch.add(call(job))
        Schedule.create("hourly", "1h", call(job))
        return len(self.request.children)

    handle = defer(call(parent))
    later.advance("1h")
    member, run = job.runs
    assert (member["parent_id"], member["root_id"], handle.result()) == (handle.id, handle.id, 0)
    assert (run["parent_id"], run["root_id"]) == (None, run["id"])


def test_an_app_on_protocol_1_can_send_calls(make, send):
    job = make(settings={"task_protocol": 1})
    send(call(job))
    assert len(job.runs) == 1


@pytest.mark.parametrize("override", [None, adding])
@pytest.mark.parametrize(
    ("typed", "meant"),
    [("countdwn", "countdown"), ("qeue", "queue"), ("retires", "retries"), ("Priority", "priority"), ("tag", "tags")],
)
def test_a_mistyped_option_is_refused(make, override, typed, meant):
    job = make(override)
    for mistyped in (call(job).set(**{typed: 5}), job.s().set(**{typed: 5})):
        with pytest.raises(ConfigurationError, match=f"no option '{typed}'; did you mean '{meant}'"):
            defer(mistyped)


def test_an_option_of_the_applications_own_needs_something_that_could_read_it(make):
    def routing(send, *args, region, **options):
        return send(*args, **options, queue=region)

    def router(name, args, kwargs, options, task=None):
        return {"queue": options["region"]}

    for job in (make(routing), make(settings={"task_routes": [router]})):
        assert message_of(call(job).set(region="eu")).route.queue == "eu"
    with pytest.raises(ConfigurationError, match="no option 'region'"):
        defer(call(make()).set(region="eu"))
    stamped = call(make().s().set(stamped_headers=["region"], region="eu"))
    assert Envelope.loads(message_of(stamped).payload).headers["stamps"] == {"region": "eu"}
