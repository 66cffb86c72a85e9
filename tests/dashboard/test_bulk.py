"""Changing all that match, with requests so short that each does one page."""

import re
from itertools import pairwise

import pytest

from later_plugins import WaitingRoom, defer, find_jobs
from later_plugins.dashboard.pages import bulk

from .visiting import both_stores
from .work import fail

pytestmark = both_stores


@pytest.fixture(autouse=True)
def short_requests(monkeypatch):
    monkeypatch.setattr(bulk, "_SECONDS_PER_REQUEST", 0)
    monkeypatch.setattr(bulk, "_JOBS_PER_PAGE", 4)


def carry_on(visitor, page, between=lambda: None):
    """Every page until one does not go on by itself."""
    pages = [page]
    while form := next((form for form in pages[-1].forms if "data-continues" in form), None):
        between()
        pages.append(visitor.send(form))
    return pages


def test_it_counts_and_changes_a_share_at_a_time(sim, operator):
    task = sim.task()
    for number in range(20):
        defer(sim.call(task).set(tags=["even" if number % 2 else "odd"]), delay="1h")
    *counting, question = carry_on(operator, operator.open("/jobs/confirm", action="cancel", tag="even"))
    assert any(re.search("Counting: [1-4] jobs? so far", page.text) for page in counting)
    assert "Cancel 10 jobs?" in question.text
    first, done = operator.send(question.form("/jobs/change-all")), [0]
    *changing, last = carry_on(operator, first, between=lambda: done.append(find_jobs("cancelled").count()))
    assert all(f"Cancelling: {count} of 10 jobs" in page.text for count, page in zip(done[1:], changing, strict=True))
    assert max(after - before for before, after in pairwise([*done, 10])) <= 4
    assert "Cancelled 10 of 10 jobs." in last.text
    assert (find_jobs("cancelled", tag="even").count(), find_jobs("scheduled", tag="odd").count()) == (10, 10)


def test_jobs_that_come_to_match_after_the_count_are_left_alone(sim, operator):
    task = sim.task(body=fail)
    counted = [defer(sim.call(task, "counted")) for _ in range(6)]
    sim.drain()
    late = defer(sim.call(task, "late"), delay="1m")
    question = operator.open("/jobs/confirm", action="retry", task=task)
    assert "Retry 6 jobs?" in question.text
    new = defer(sim.call(task, "new"))
    sim.advance("2m")
    assert (late.status(), new.status()) == ("failed", "failed")
    sim.starts.clear()
    for _ in range(2):  # as if the button were pressed twice
        carry_on(operator, operator.send(question.form("/jobs/change-all")), between=sim.drain)
        sim.drain()
    assert sim.ran() == ["counted"] * len(counted)


def test_jobs_are_retried_oldest_first(sim, operator):
    task = sim.task(body=fail)
    for number in range(11):
        defer(sim.call(task, number))
    sim.drain()
    carry_on(operator, operator.send(operator.open("/jobs/confirm", action="retry").form("/jobs/change-all")))
    sim.drain()
    assert sim.ran() == [*range(11)] * 2


def test_a_key_can_be_typed_as_it_is_listed(sim, operator):
    task = sim.task(WaitingRoom("crm", times=1, period="1h", key="value"))
    jobs = [defer(sim.call(task, key)) for key in (["acme", "eu"], "acme")]
    question = operator.open("/jobs/confirm", action="cancel", key="acme/eu")
    carry_on(operator, operator.send(question.form("/jobs/change-all")))
    assert [job.status() for job in jobs] == ["cancelled", "waiting"]


def test_no_more_are_changed_than_were_confirmed(sim, operator):
    for _ in range(9):
        defer(sim.call(sim.task(name="task")), delay="1h")
    form = operator.open("/jobs/confirm", action="cancel").form("/jobs/change-all")
    assert operator.send({**form, "fields": {}}).status == 400
    carry_on(operator, operator.send(form, total="5"))
    assert find_jobs("cancelled").count() == 5


def test_cancelling_a_key_reaches_its_jobs_in_the_broker(sim, operator, monkeypatch):
    sent = []
    monkeypatch.setattr(bulk, "cancel_sent", lambda store, *what: sent.append(what))
    sim.task(WaitingRoom("crm", times=1, period="1h", key="value"))
    question = operator.open("/jobs/confirm", action="cancel", room="crm", key="acme")
    assert "still in the broker" in question.text
    operator.send(question.form("/jobs/change-all"))
    assert sent == [("crm", "acme")]
    assert "There is no job" in operator.open("/jobs/confirm", action="cancel", room="crm", task="other").text
