"""What ``@coalesce`` does, on every host, with the ``later`` fixture's clock."""

import functools
import itertools
import sys

import httpx
import pytest
import rq
from celery import Celery, chain, chord, group
from celery.exceptions import Reject
from click.testing import CliRunner

import later_celery
import later_plugins
import later_rq
from later_plugins import (
    Batch,
    BatchResults,
    ConfigurationError,
    RetryAfter,
    Stream,
    WaitingRoom,
    Workflow,
    coalesce,
    defer,
    every,
    find_jobs,
)
from later_plugins.cli.main import main
from later_plugins.jobs.store import job_store
from later_plugins.runtime import coalescing
from later_plugins.testing import be_coalesced, be_only_performed, have_coalesced, have_run, have_waiting
from tests.support.servers import free_port

NOWHERE = f"redis://127.0.0.1:{free_port()}/0"


def doubled(items):
    return [item * 2 for item in items]


class App:
    """``calls`` has the second and the items of each call of a body."""

    def __init__(self, host, later, monkeypatch):
        self.host, self.later, self._patch, self._began = host, later, monkeypatch, later.now
        self.call = {"celery": later_celery, "rq": later_rq, "local": later_plugins}[host].call
        self.celery = Celery("shop", broker=NOWHERE, backend=NOWHERE, set_as_current=False)
        self.calls = []

    def task(self, *decorators, body=doubled, **options):
        """The decorators are given from the top down."""

        def update(items):
            self.calls.append(((self.later.now - self._began).total_seconds(), list(items)))
            return body(items)

        update.__qualname__ = "update"
        for decorator in reversed(decorators):
            update = decorator(update)
        self._patch.setattr(sys.modules[__name__], "update", update, raising=False)
        if self.host == "celery":
            self.celery.tasks.pop(f"{__name__}.update", None)
            update = self.celery.task(update, shared=False, **options)
        self.update = update
        return update

    def defer(self, *items, **options):
        return [defer(self.call(self.update, item).set(**options)) for item in items]

    def send(self, *items):
        """In the host's own way."""
        if self.host == "celery":
            return [self.update.delay(item) for item in items]
        if self.host == "rq":
            return [self.later.rq_queue.enqueue(self.update, item) for item in items]
        return self.defer(*items)

    def result(self, sent):
        """As the host has it: a value, or the text of an error."""
        if self.host == "celery":
            return sent.result if sent.successful() else f"{sent.state} {sent.result!r}"
        if self.host == "rq":
            failed = sent.id in self.later.rq_queue.failed_job_registry
            return f"FAILURE {sent.latest_result().exc_string}" if failed else sent.return_value(refresh=True)
        return outcome(self.later, sent)

    @property
    def items(self):
        return [items for _, items in self.calls]


def outcome(later, job):
    found = job_store(later.store).read(job.id)
    return job.result() if found.job.state == "succeeded" else f"{found.job.state} {found.failure}"


@pytest.fixture(params=["celery", "rq", "local"])
def app(request, later, monkeypatch):
    return App(request.param, later, monkeypatch)


@pytest.fixture
def celery(later, monkeypatch):
    return App("celery", later, monkeypatch)


def test_a_call_goes_when_it_is_full_or_its_oldest_item_has_waited(app, later):
    update = app.task(coalesce(size=3, wait="2s"))
    sent = app.send(1, 2, 3, 4)
    later.advance(1)
    sent += app.send(5)
    later.drain()
    assert update == have_waiting(2)
    later.advance(5)
    assert app.calls == [(0, [1, 2, 3]), (2, [4, 5])]
    assert list(map(app.result, sent)) == [2, 4, 6, 8, 10]
    assert update == have_coalesced(3, [4, 5])
    assert update != have_coalesced(5)
    assert update == have_run(5)
    assert update == have_run(1, args=[2])
    assert update == be_coalesced(size=3, wait=2)
    assert update != be_coalesced(size=4)


@pytest.mark.parametrize("way", ["send", "defer"])
@pytest.mark.parametrize("key", [lambda item: item["shop"], "shop"])
def test_items_gather_by_key_and_one_with_no_key_fails_alone(app, later, way, key):
    app.task(coalesce(size=2, wait=1, key=key), body=lambda items: None)
    items = [{"shop": 1, "n": 0}, {"shop": 2, "n": 1}, {}, {"shop": 1, "n": 3}]
    sent = getattr(app, way)(*items)
    later.advance(1)
    assert app.calls == [(0, [items[0], items[3]]), (1, [items[1]])]
    found = app.result(sent[2]) if way == "send" else outcome(later, sent[2])
    assert "cannot work out this item's key: KeyError" in found


@pytest.mark.parametrize("room_is_above", [True, False])
def test_a_call_is_one_start(app, later, room_is_above):
    decorators = [WaitingRoom(times=1, period=10), coalesce(size=3, wait=1)]
    update = app.task(*(decorators if room_is_above else decorators[::-1]))
    app.send(*range(7))
    later.advance(30)
    assert app.calls == [(0, [0, 1, 2]), (10, [3, 4, 5]), (20, [6])]
    assert update == be_only_performed(times=1, period=10)


@pytest.mark.parametrize("room_is_above", [True, False])
def test_a_cost_sees_the_items_and_a_call_takes_only_as_many_as_can_ever_fit(app, later, room_is_above):
    decorators = [WaitingRoom(times=10, period=10, cost=lambda items: sum(items)), coalesce(size=4, wait=1)]
    app.task(*(decorators if room_is_above else decorators[::-1]))
    sent = app.send(4, 5, 3, 11, 2, 1)
    later.advance(40)
    assert app.calls == [(0, [4, 5]), (10, [3]), (10, [2, 1])]
    assert "more than the whole capacity" in app.result(sent[3])


def test_a_rooms_key_sees_the_items_and_keeps_them_apart(app, later):
    app.task(WaitingRoom(times=1, period=10, key=lambda items: items[0] % 2), coalesce(size=2, wait=1))
    app.send(1, 2, 3, 4, 5)
    later.advance(20)
    assert sorted(app.calls) == [(0, [1, 3]), (0, [2, 4]), (10, [5])]


@pytest.mark.parametrize("bad", [0, 1])
def test_an_exception_in_its_place_fails_that_item_alone(app, later, bad):
    app.task(coalesce(size=3), body=lambda items: [KeyError("sku") if item == bad else item for item in items])
    results = app.send(0, 1, 2)
    later.drain()
    results = list(map(app.result, results))
    assert "KeyError" in results.pop(bad)
    assert results == [1 - bad, 2]


@pytest.mark.parametrize(
    ("body", "error"),
    [
        (lambda items: 1 / 0, "ZeroDivisionError"),
        (lambda items: [1], "was given 2 item(s) and returned 1 results"),
        (lambda items: {"a": 1, "b": 2}, "returned dict"),
    ],
)
def test_a_body_that_raises_or_miscounts_fails_every_item(app, later, body, error):
    app.task(coalesce(size=2), body=body)
    sent = app.send(1, 2)
    later.drain()
    assert all(error in app.result(each) for each in sent)


def test_each_item_has_its_own_retries(app, later):
    app.task(coalesce(size=3, wait=1), body=lambda items: 1 / 0)
    jobs = [*app.defer(0), *app.defer(1, retries=1), *app.defer(2, retries=2)]
    later.advance(60)
    assert sorted(item for items in app.items for item in items) == [0, 1, 1, 2, 2, 2]
    assert all("failed ZeroDivisionError" in outcome(later, job) for job in jobs)


def test_celerys_own_retries_count_for_each_item(celery, later):
    options = {"autoretry_for": (OSError,), "max_retries": 1, "default_retry_delay": 5}
    celery.task(coalesce(size=3, wait=1), body=lambda items: [OSError() if n else n for n in items], **options)
    sent = celery.send(0, 1, 2)
    later.advance(60)
    assert celery.calls == [(0, [0, 1, 2]), (6, [1, 2])]
    assert list(map(celery.result, sent)) == [0, "FAILURE OSError()", "FAILURE OSError()"]


def test_a_bound_tasks_retry_is_for_every_item(celery, later):
    @celery.celery.task(bind=True, shared=False)
    @coalesce(size=2)
    def update(self, items):
        if not self.request.retries:
            raise self.retry(countdown=5)
        return items

    sent = [update.delay(1), update.delay(items=2)]
    later.advance(5)
    assert update == have_coalesced(2, 2)
    assert list(map(celery.result, sent)) == [1, 2]


def test_a_bound_tasks_retry_counts_for_each_item_by_itself(celery, later):
    @celery.celery.task(bind=True, shared=False)
    @coalesce(size=2, wait=10)
    def update(self, items):
        raise self.retry(countdown=1, max_retries=1, exc=OSError())

    update.delay("old")
    later.advance(12)
    update.delay("new")
    later.advance(60)
    assert update == have_coalesced(["old"], ["old", "new"], ["new"])


def test_rqs_own_retries_and_cancelling_count_for_each_item(later, monkeypatch):
    app = App("rq", later, monkeypatch)
    update = app.task(coalesce(size=9, wait=1), body=lambda items: [OSError()] * len(items))
    sent = [later.rq_queue.enqueue(update, n, retry=rq.Retry(1) if n else None) for n in range(3)]
    later.drain()
    sent[2].cancel()
    later.advance(10)
    assert app.items == [[0, 1], [1]]
    assert sent[2].get_status() == "canceled"


@pytest.mark.parametrize("rooms", [(), (WaitingRoom(times=100, period=1),)])
def test_retry_after_puts_all_back_in_order(app, later, rooms):
    def body(items):
        if len(app.calls) == 1:
            raise RetryAfter(7)
        return items

    app.task(*rooms, coalesce(size=3, wait=60), body=body)
    sent = [*app.defer(1, 2), *app.send(3, 4, 5, 6)]
    later.advance(10)
    assert app.calls == [(0, [1, 2, 3]), (7, [1, 2, 3]), (7, [4, 5, 6])]
    assert [job.result() for job in sent[:2]] + list(map(app.result, sent[2:])) == [1, 2, 3, 4, 5, 6]


@pytest.mark.parametrize("refused", [1, 2])
def test_retry_after_in_an_items_place_puts_back_that_item(app, later, refused):
    app.task(
        coalesce(size=2, wait=1),
        body=lambda items: [RetryAfter(7) if (n, len(app.calls)) == (refused, 1) else n for n in items],
    )
    sent = app.send(1, 2)
    later.advance(10)
    assert app.calls == [(0, [1, 2]), (7, [refused])]
    assert list(map(app.result, sent)) == [1, 2]


def test_a_providers_refusal_puts_all_back(app, later):
    def body(items):
        if len(app.calls) == 1:
            request = httpx.Request("POST", "https://api.example/prices")
            httpx.Response(429, headers={"retry-after": "7"}, request=request).raise_for_status()

    app.task(WaitingRoom(times=100, period=1, provider="http"), coalesce(size=3, wait=60), body=body)
    jobs = app.defer(1, 2, 3)
    later.advance(10)
    assert app.calls == [(0, [1, 2, 3]), (7, [1, 2, 3])]
    assert [outcome(later, job) for job in jobs] == [None] * 3


def test_a_celery_tasks_hooks_follow_every_item(celery, later):
    seen = {}
    celery.task(coalesce(size=3), on_success=lambda self, value, task_id, args, kwargs: seen.update({task_id: value}))
    sent = celery.send(1, 2, 3)
    later.drain()
    assert [seen[each.id] for each in sent] == [2, 4, 6]


def test_each_item_has_its_own_cancelling_deadline_and_priority(app, later):
    app.task(coalesce(size=9, wait=5))
    first, *_ = app.defer(1, 2)
    late = defer(app.call(app.update, 3), deadline=2)
    app.defer(4, priority=5)
    first.cancel()
    later.advance(10)
    assert app.calls == [(5, [4, 2])]
    assert outcome(later, late).startswith("expired")


def test_a_revoked_item_is_left_out(celery, later):
    celery.task(coalesce(size=9, wait=1))
    sent = celery.send(1, 2, 3)
    later.drain()
    sent[0].revoke()
    later.advance(1)
    assert celery.items == [[2, 3]]
    assert sent[0].state == "REVOKED"


def test_one_call_serves_batches_schedules_and_subscribers(app, later):
    app.task(coalesce(size=9, wait=5), body=lambda items: [getattr(item, "data", item) for item in items])
    with Batch() as one, Batch() as other:
        one.extend(app.call(app.update, n) for n in (1, 2))
        other.add(app.call(app.update, 3))
    every("1h", app.call(app.update, 4), name="hourly").run_now()
    stream = Stream("prices")
    stream.subscribe(app.call(app.update), group="prices")
    later.drain()
    stream.publish("changed", {"n": 5})
    later.advance(5)
    assert app.update == have_coalesced(5)
    assert app.items[0][4].data == {"n": 5}
    assert [list(BatchResults(each.id).results().values()) for each in (one, other)] == [[1, 2], [3]]


def test_an_item_that_cannot_be_read_fails_alone(app, later):
    app.task(coalesce(size=3))
    jobs = app.defer(1, 2, 3)
    with later.store.step() as step:
        step.execute("UPDATE later_jobs SET payload = '{\"args\": 7' WHERE id = ?", (jobs[1].id,))
    if app.host == "local":  # the fixture's runner, unlike a worker's, reads the first item's call unguarded
        with pytest.raises(ValueError, match="Expecting"):
            later.drain()
    else:
        later.drain()
        assert outcome(later, jobs[1]).startswith("failed")
    assert app.items == [[1, 3]]


@pytest.mark.parametrize("way", ["send", "defer"])
def test_a_call_of_large_items_is_smaller(app, later, monkeypatch, way):
    monkeypatch.setattr(coalescing, "MOST_CALL_BYTES", 50_000)
    app.task(coalesce(size=100, wait=1), body=lambda items: None)
    getattr(app, way)(*(str(n) * 20_000 for n in range(6)))
    later.advance(1)
    assert sum(map(len, app.items)) == 6
    assert 1 < max(map(len, app.items)) <= 5


def test_a_direct_call_takes_a_list_also_inside_a_job(app, later):
    update = app.task(coalesce(size=2), body=lambda items: update([9]) * 2 if len(items) == 2 else ["direct"])
    assert update([7]) == ["direct"]
    sent = app.send(1, 2)
    later.drain()
    assert app.items == [[7], [1, 2], [9]]
    assert list(map(app.result, sent)) == ["direct"] * 2


def test_an_async_body_is_awaited(later, monkeypatch):
    @coalesce(size=2)
    async def update(items):
        return doubled(items)

    update.__qualname__ = "update"
    monkeypatch.setattr(sys.modules[__name__], "update", update, raising=False)
    task = Celery(broker=NOWHERE, set_as_current=False).task(update, name="async", shared=False)
    for call in (later_plugins.call(update, 1), later_rq.call(update, 1), later_celery.call(task, 1)):
        jobs = [defer(call), defer(call)]
        later.drain()
        assert [job.result() for job in jobs] == [2, 2]


def test_a_decorator_above_that_fails_after_the_body_fails_every_item(app, later):
    def committing(function):
        def update(items):
            function(items)
            raise OSError("commit")

        return functools.wraps(function)(update)

    app.task(committing, coalesce(size=2))
    sent = app.send(1, 2)
    later.drain()
    assert all("commit" in app.result(each) for each in sent)


def test_a_key_that_is_never_the_same_fails_its_item(app, later):
    numbers = itertools.count()
    app.task(coalesce(wait=0, key=lambda item: next(numbers)))
    [sent] = app.send(1)
    later.drain()
    assert "must be the same each time" in app.result(sent)


def test_the_steps_of_workflows_share_a_call(app, later):
    app.task(coalesce(size=2))
    flow = Workflow("prices")
    flow.step("a", app.call(app.update, 1))
    flow.step("b", app.call(app.update, 2))
    run = flow.start()
    later.drain()
    assert (app.items, run.results()) == ([[1, 2]], {"a": 2, "b": 4})


def test_find_jobs_finds_an_item_by_its_key(app, later):
    app.task(coalesce(key="shop"))
    job, _ = app.defer({"shop": "acme"}, {"shop": "other"})
    assert [found.id for found in find_jobs(state="waiting", key="acme")] == [job.id]


def test_an_eager_job_is_a_call_of_one(later, monkeypatch):
    app = App("celery", later, monkeypatch)
    app.celery.conf.task_always_eager = True
    update = app.task(WaitingRoom(times=5, period=1, cost=len), coalesce())
    assert (update.delay(2).get(), update.apply([3]).get(), app.defer(4)[0].result()) == (4, 6, 8)
    app = App("rq", later, monkeypatch)
    assert (
        rq.Queue(connection=later.rq_queue.connection, is_async=False).enqueue(app.task(coalesce()), 5).return_value()
        == 10
    )


def test_what_cannot_work_is_refused_when_it_is_sent(celery, later):
    update, other = celery.task(coalesce(size=2)), celery.celery.task(doubled, shared=False)
    for send in (
        chain(update.s(1), other.s()).delay,
        chain(other.s([1]), update.s()).delay,
        chord([update.s(1)], other.s()).delay,
        chain(other.s([1]), group(update.s(), update.s()), other.s()).delay,
        chain(group(other.s([1]), other.s([2])), update.s(), other.s()).delay,
        lambda: other.apply_async([[1]], link=chain(update.s(), other.s())),
        update.map([1, 2]).delay,
        update.chunks([(1,), (2,)], 2).delay,
        lambda: update.apply_async([1], link=other.s()),
        lambda: defer(celery.call(update, 1).set(link_error=other.s())),
    ):
        with pytest.raises(ConfigurationError, match="has @coalesce, so it cannot be"):
            send()
    results = group(update.s(1), update.s(2)).delay()
    later.drain()
    assert celery.items == [[1, 2]]
    assert [each.result for each in results.results] == [2, 4]


def test_a_chords_body_may_be_an_item(celery, later):
    update, other = celery.task(coalesce(wait=0)), celery.celery.task(doubled, shared=False)
    chord([other.s([1]), other.s([2])], update.s()).delay()
    later.drain()
    assert celery.items == [[[[2], [4]]]]


def test_no_item_is_left_pending_by_a_reject_or_a_replace(celery, later):
    def body(items):
        if "rejected" in items:
            raise Reject("no", requeue=False)
        celery.update.replace(celery.celery.signature("other"))

    celery.task(coalesce(size=2), body=body)
    sent = celery.send("first", "rejected", "replaced", "too")
    later.drain()
    assert [each.state for each in sent[1:]] == ["FAILURE"] * 3
    assert "cannot replace() it" in celery.result(sent[3])


def test_a_job_must_be_one_item(app):
    update = app.task(coalesce())
    with pytest.raises((ConfigurationError, TypeError), match="argument"):
        defer(app.call(update, 1, 2))


@pytest.mark.parametrize(
    ("declare", "message"),
    [
        (lambda: coalesce(doubled), "by keyword"),
        (lambda: coalesce(size=0), "from 1 to"),
        (lambda: coalesce(wiat=1), "did you mean 'wait'"),
        (lambda: coalesce(key=7), "function of one item"),
        (lambda: coalesce()(lambda shop, items: None), "must take one argument"),
        (lambda: coalesce()(coalesce()(doubled)), "twice"),
        (lambda: coalesce()(Celery(set_as_current=False).task(doubled, shared=False)), "below @app.task"),
    ],
)
def test_a_wrong_declaration_is_refused(declare, message):
    with pytest.raises(ConfigurationError, match=message):
        declare()


def test_the_command_says_why_an_item_waits(app, later):
    app.task(coalesce(size=9, wait="1m", key="shop"))
    [job] = app.defer({"shop": "acme"})
    shown = CliRunner().invoke(main, ["inspect", job.id], catch_exceptions=False).output
    assert "it waits for more items to share a call with" in shown
    assert "calls of 9 items, or after 1m" in CliRunner().invoke(main, ["rooms"], env={"COLUMNS": "200"}).output
