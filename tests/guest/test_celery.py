"""A job that uses the library is still the job that Celery would have run."""

from datetime import datetime, timedelta, timezone
from itertools import pairwise

import pytest
from celery import chain
from celery.worker.request import Request
from kombu import Exchange, Queue

from later_plugins import Batch, BatchResults, WaitingRoom, defer
from tests.guest.conftest import APP
from tests.support.rig import running
from tests.support.waiting import wait_until

on_redis = pytest.mark.parametrize("shared", ["celery-redis-redis"], indirect=True)
on_both = pytest.mark.parametrize("shared", ["celery-redis-redis", "celery-rabbit-redis"], indirect=True)


def least_gap(notes):
    return min(later - earlier for earlier, later in pairwise(sorted(note["time"] for note in notes)))


@on_redis
def test_each_call_of_a_chunk_takes_its_turn(rig):
    rig.jobs.above.chunks([(number,) for number in range(4)], 2).apply_async()
    assert least_gap(rig.notes("above", 4)) > 0.2


@on_redis
def test_a_parents_run_is_charged_once_whether_or_not_the_subclass_has_the_room_too(rig):
    rig.jobs.bare.delay().get(60)
    assert rig.jobs.family.status().available == 9
    rig.jobs.limited.delay().get(60)
    assert rig.jobs.family.status().available == 8


@on_redis
def test_a_key_sees_what_the_tasks_call_sets_up_also_in_a_chain(rig):
    rig.jobs.in_account.delay("a", 1, trace="t").get(60)
    second = chain(rig.jobs.doubles.app.signature("celery.accumulate", ["a"], {"index": 0}), rig.jobs.in_account.s(2))()
    wait_until(lambda: rig.state(second.id) == "waiting", 60, "the job to be parked")
    rig.jobs.in_account.delay("b", 1).get(60)
    assert rig.values("in account") == [["a", 1], ["b", 1]]
    assert rig.state(second.id) == "waiting"


@on_redis
def test_a_task_with_its_own_strategy_keeps_its_limit_and_runs_each_message_once(rig):
    for number in range(4):
        rig.jobs.flush.delay(number)
    job = defer(rig.call("flush", 4))
    rig.wait_for_state(job.id, "succeeded")
    wait_until(lambda: sum(map(len, rig.values("flush"))) == 5, 60, "every flush")
    assert sorted(number for flushed in rig.values("flush") for number in flushed) == [0, 1, 2, 3, 4]
    assert least_gap(rig.notes("flush")) > 0.2


@on_redis
def test_a_batch_member_whose_strategy_hides_its_end_fails_and_says_why(rig):
    with Batch() as batch:
        batch.add(rig.call("flush", "member"), key="member")
    BatchResults(batch.id).wait(60)
    assert "its own Strategy" in BatchResults(batch.id).errors()["member"].message


@on_both
def test_a_parked_job_sees_the_request_that_a_plain_one_sees(rig):
    queue = Queue("default", Exchange("default"), "default")
    soon = datetime.now(timezone.utc) + timedelta(seconds=0.5)
    options = {"eta": soon, "expires": soon + timedelta(hours=1), "priority": 3, "headers": {"later": "tomorrow"}}
    route = {"queue": queue, "exchange": "default", "routing_key": "default"}
    plain, parked = (task.apply_async(**options, **route) for task in (rig.jobs.plain_request, rig.jobs.parked_request))
    assert parked.get(60) == plain.get(60)
    assert plain.result["headers"] == {"later": "tomorrow"}
    assert plain.result["delivery_info"]["exchange"] == "default"


@on_both
def test_a_task_gets_no_header_that_it_did_not_send(rig):
    assert rig.jobs.plain_request.delay().get(60)["headers"] is None
    assert rig.jobs.parked_request.delay().get(60)["headers"] is None


@on_redis
@pytest.mark.parametrize("value", ["tomorrow", 7, ["a"], {"store": 1}, '["a"]', '{"store": "s", "id": 1}'], ids=repr)
def test_no_header_is_lost_or_ends_the_worker(rig, value):
    headers = dict.fromkeys(["later", "later_birth", "later_attempt", "later_exit", "later_next"], value)
    sent = [
        task.apply_async(headers=headers, countdown=0.01) for task in (rig.jobs.plain_request, rig.jobs.parked_request)
    ]
    called = defer(rig.later.call(rig.jobs.plain_request).set(headers=headers))
    assert [result.get(60)["headers"] for result in sent] == [headers, headers]
    assert called.result(60)["headers"] == headers


@on_redis
def test_a_limited_message_with_an_unreadable_time_is_refused_as_celery_refuses_it(rig):
    rig.jobs.parked_request.apply_async(headers={"eta": "tomorrow"})
    rig.parent.wait_for_log("invalid eta value 'tomorrow'")
    assert rig.jobs.parked_request.delay().get(60)


@on_redis
def test_a_calls_retry_sees_the_time_that_it_asked_for(rig):
    assert datetime.fromisoformat(defer(rig.call("retried")).result(60)) < datetime.now(timezone.utc)


@on_both
def test_a_job_that_is_put_back_is_redelivered(rig):
    assert rig.jobs.requeued.delay(False).get(60) == "ran again"


@on_redis
def test_a_job_that_celery_skips_as_a_duplicate_has_succeeded(rig):
    job = defer(rig.call("requeued", True))
    assert job.result(60) == "stored"
    assert len(rig.notes("requeued", value=job.id)) == 1


@on_redis
def test_an_async_task_is_awaited_whoever_awaits_it(rig):
    assert defer(rig.call("doubles", 21)).result(60) == 42
    assert rig.jobs.awaited_by_its_class.delay("v").get(60) == "v"
    assert rig.jobs.async_in_account.delay().get(60) == ["session", "a"]


@pytest.mark.parametrize("pool", ["solo", "threads", "gevent"])
def test_async_jobs_share_one_loop_and_keep_their_own_requests(request, pool):
    with running(request, "celery-redis-redis", app=APP) as rig:
        rig.worker(kind=pool)
        meets = {"a": None, "b": None} if pool == "solo" else {"a": "b", "b": "a"}
        sent = [rig.jobs.awaits.delay(name, other) for name, other in meets.items()]
        first, second = (result.get(60) for result in sent)
        assert [first["id"], second["id"]] == [result.id for result in sent]
        assert first["loop"] == second["loop"]


@pytest.mark.parametrize("pool", ["prefork", "solo", "gevent"])
def test_jobs_that_celerys_own_rate_limit_holds_leave_their_slots_to_others(request, pool):
    with running(request, "celery-redis-redis", app=APP) as rig:
        rig.worker(kind=pool)
        held = 1 if pool == "solo" else 2
        jobs = [rig.jobs.also_rate_limited.delay(number) for number in range(6)]
        expected = ["running"] * held + ["succeeded"] + ["waiting"] * (5 - held)
        wait_until(lambda: sorted(str(rig.state(job.id)) for job in jobs) == expected, 60, "Celery to hold them")
        assert rig.jobs.plain_request.delay().get(60)
        assert defer(rig.call("doubles", 21)).result(60) == 42
        assert sorted(rig.state(job.id) for job in jobs) == expected


@on_redis
def test_a_header_named_headers_fails_no_job(rig):
    assert rig.jobs.parked_request.apply_async(headers={"headers": "mine"}).get(60)


@on_redis
@pytest.mark.skipif(not hasattr(Request, "_success_was_stored"), reason="this Celery takes the task for lost")
def test_a_job_whose_process_dies_after_celery_has_stored_its_success_has_succeeded(rig):
    assert defer(rig.call("dies_after_returning")).result(60) == "returned"


def test_a_limited_job_that_is_rejected_goes_to_its_queues_dead_letter_exchange(request):
    arguments = {"x-dead-letter-exchange": "", "x-dead-letter-routing-key": "dead"}
    options = {"task_queues": {"default": {"queue_arguments": arguments}}}
    with running(request, "celery-rabbit-redis", app=APP, options=options) as rig:
        rig.worker()
        with rig.jobs.app.connection() as connection:
            dead = Queue("dead")(connection.default_channel)
            dead.declare()
            sent = {how: rig.jobs.rejected.delay(how).id for how in ("reject", "fail")}
            found = [wait_until(lambda: dead.get(no_ack=True), 60, "a dead letter") for _ in sent]
        assert {message.payload[0][0]: message.headers["id"] for message in found} == sent
        deaths = [death for message in found for death in message.headers["x-death"]]
        assert [(death["queue"], death["reason"], death["count"]) for death in deaths] == [
            ("default", "rejected", 1)
        ] * 2


@on_both
def test_a_call_is_published_with_its_compression(rig):
    text = "x" * 100_000
    defer(rig.call("doubles", text).set(compression="gzip", queue="unserved"))
    with rig.jobs.app.connection() as connection:
        message = Queue("unserved")(connection.default_channel).get(no_ack=True)
    assert message.headers["compression"] == "application/x-gzip"
    assert defer(rig.call("doubles", text).set(compression="gzip")).result(60) == 2 * text


def late_worker(rig, pool, **env):
    options = ["-l", "INFO", "-P", pool, "-c", "1", "--without-mingle", "--without-gossip"]
    rig.start("celery", "-A", "tests.guest.late_app", "worker", *options, env=env).wait_for_log(" ready.")


def test_a_limit_holds_in_a_worker_that_first_imports_the_library_inside_a_job(request):
    with running(request, "celery-redis-redis") as rig:
        late_worker(rig, "prefork")
        for _ in range(2):
            rig.jobs.app.send_task("imports").get(60)
        assert WaitingRoom("imported late", times=5, period="1h").status().available == 3


@pytest.mark.parametrize("pool", ["prefork", "threads"])
def test_a_limit_holds_for_a_task_that_is_added_as_the_worker_starts(request, pool):
    with running(request, "celery-redis-redis") as rig:
        late_worker(rig, pool, IMPORTS_AT_ONCE="1")
        rig.jobs.app.send_task("added").get(60)
        rig.wait_for_state(rig.jobs.app.send_task("added").id, "waiting")


@on_both
def test_a_parked_job_keeps_the_properties_of_its_message_and_not_of_its_delivery(rig):
    given = {"timestamp": 1_700_000_000, "cluster_id": "east", "user_id": "guest"}
    given |= {"tenant": {"id": 7}} if rig.broker_url.startswith("redis") else {}
    found = rig.jobs.own_properties.apply_async(countdown=0.05, expires=3_600, **given).get(60)
    assert found.items() >= given.items()
    assert found.keys() - given.keys() <= {"correlation_id", "reply_to", "message_id", "delivery_mode", "priority"}


@on_redis
def test_a_limited_helper_is_counted_in_every_hook_and_signal_and_never_waits_for_its_own_job(rig):
    rig.jobs.hooked.delay()
    rig.notes("hooks ran", 1)
    assert rig.jobs.signalled.status().available == 100 - 1 - 7
    rig.jobs.hooked_plain.delay()
    rig.notes("hooks ran", 2)
    assert rig.jobs.signalled.status().available == 100 - 1 - 7 - 7
