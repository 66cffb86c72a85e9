import asyncio
import functools
import itertools

import pytest

from later_plugins import Batch, ConfigurationError, JobFailed, SerializationError, defer, journal
from later_plugins.core.host_api import Adapter
from tests.support.leaks import contents
from tests.support.values import LOOKALIKES, TAGGED

DAY = 86_400_000


@pytest.fixture
def charge():
    """Returns how often it has been called."""
    return itertools.count(1).__next__


@pytest.fixture
def job(sim):
    defer(sim.call(sim.task(), 1))
    return sim.started()[0]


@pytest.fixture
def host_job(monkeypatch):
    """Sets the id of the job that a host says it is running."""
    adapter = Adapter()
    monkeypatch.setattr("later_plugins.core.adapters.registered", [adapter])
    return lambda job_id: setattr(adapter, "current_job_id", lambda: job_id)


def pass_days(sim, days):
    for _ in range(days // 5):
        sim.clock.advance(5 * DAY)
        sim.tick()


def test_a_retried_job_gets_the_value_and_skips_the_call(sim, job, charge):
    assert [job.inside(journal, name, charge) for name in ("first", "second")] == [1, 2]
    job.retry()
    [again] = sim.started()
    assert [again.inside(journal, name, charge) for name in (" second ", "first", "third")] == [2, 1, 3]


def test_the_first_attempt_sees_what_a_retry_will_see(job):
    def echo(*args, **kwargs):
        return args, kwargs

    expected = [[2**70], {"name": None, "rows": []}]
    assert job.inside(journal, "echo", echo, 2**70, name=None, rows=()) == expected
    assert job.inside(journal, "echo", pytest.fail) == expected
    assert job.inside(journal, "nothing", lambda: None) is job.inside(journal, "nothing", pytest.fail) is None


def test_tagged_values_come_back_from_a_journal(job):
    async def give():
        return TAGGED

    assert job.inside(journal, "a", lambda: LOOKALIKES) == job.inside(journal, "a", pytest.fail) == LOOKALIKES
    assert job.inside(lambda: asyncio.run(journal("b", give))) == job.inside(journal, "b", pytest.fail) == TAGGED


def test_a_call_that_raises_or_returns_what_is_not_json_records_nothing(job, charge):
    with pytest.raises(ZeroDivisionError):
        job.inside(journal, "charge", lambda: 1 / 0)
    with pytest.raises(SerializationError, match=r"journal\('charge'\) is of type object"):
        job.inside(journal, "charge", object)
    with pytest.raises(ConfigurationError, match="let it make the call"):
        job.inside(journal, "charge", {"paid": True})
    assert job.inside(journal, "charge", charge) == 1


def test_of_two_copies_at_once_the_first_to_record_stands(job):
    assert job.inside(journal, "id", lambda: [journal("id", lambda: "first"), "second"][1]) == "first"


def test_a_coroutine_function_is_awaited(job, charge):
    async def pay():
        return charge()

    async def body():
        return [await journal("pay", pay), await journal("pay", pay)]

    assert job.inside(asyncio.run, body()) == [1, 1]


def test_outside_a_job_it_is_a_plain_call(sim, charge):
    before = contents(sim.store)
    assert [journal("charge", charge), journal("charge", charge)] == [1, 2]
    assert contents(sim.store) == before


def test_no_job_sees_the_journal_of_another(sim, job, charge, host_job):
    defer(sim.call(sim.task(), 2))
    assert [held.inside(journal, "charge", charge) for held in (job, *sim.started())] == [1, 2]
    for job_id, expected in [("same~~first", 3), ("same~~second", 4), ("same~~first", 3)]:
        host_job(job_id)
        assert journal("charge", charge) == expected
    for job_id, expected in [(job.id, 1), ("eager inside it", 5), ("another inside it", 6)]:
        host_job(job_id)
        assert job.inside(journal, "charge", charge) == expected


def test_a_deferred_job_that_its_host_requeues_after_its_record_has_gone_keeps_its_journal(sim, job, charge, host_job):
    host_job(f"{job.id}~~mark")
    job.inside(journal, "charge", charge)
    job.finish(error=OSError())
    pass_days(sim, 10)
    assert journal("charge", charge) == 1


def test_a_journal_stays_while_its_job_is_unfinished_and_then_leaves_nothing(sim, charge, host_job):
    task = sim.task()
    before = contents(sim.store)
    defer(sim.call(task, 1))
    [job] = sim.started()
    job.inside(journal, "charge", charge)
    job.retry()
    pass_days(sim, 70)
    [again] = sim.started()
    assert again.inside(journal, "charge", charge) == 1
    again.finish()
    host_job("a:job+with no record")
    assert journal("charge", charge) == 2
    pass_days(sim, 25)
    assert journal("charge", charge) == 2
    pass_days(sim, 30)
    assert contents(sim.store) == before


def test_a_members_journal_lasts_as_long_as_its_batch_can_retry_it(sim, charge):
    with Batch() as batch:
        batch.add(sim.call(sim.task(), 1))
        batch.add(sim.call(sim.task(), 2).set(queue="unserved"))
    [job] = sim.started()
    job.inside(journal, "charge", charge)
    job.finish(error=OSError())
    pass_days(sim, 70)
    batch.retry_failed()
    assert sim.started()[0].inside(journal, "charge", charge) == 1


def test_a_steps_journal_lasts_as_long_as_its_run(sim, flows, charge):
    run = flows.of(a="", b={"wait_for": "never"}).start()
    [job] = sim.started()
    job.inside(journal, "charge", charge)
    job.finish(error=OSError())
    pass_days(sim, 100)
    run.retry()
    assert sim.started()[0].inside(journal, "charge", charge) == 1


def test_a_decorated_coroutine_function_is_awaited_and_a_lambda_around_one_is_named(sim):
    async def charge():
        return "paid"

    decorated = functools.wraps(charge)(lambda: charge())
    job = defer(sim.call(sim.task(body=lambda _: asyncio.run(journal("charge", decorated))), 0))
    wrapped = defer(sim.call(sim.task(body=lambda _: journal("charge", lambda: charge())), 0))
    sim.drain()
    assert job.result(0) == "paid"
    with pytest.raises(JobFailed, match="the async def itself"):
        wrapped.result(0)
