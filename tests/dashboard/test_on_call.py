"""What someone who is paged must see without hunting for it."""

import secrets

import pytest

from later_plugins import NoWorkerWarning, WaitingRoom, call, coalesce, configure, defer

from .visiting import OWN, PREFIX, Page, both_stores, one_store
from .work import fail


@coalesce(size=5, wait="10m", key="shop")
def update_prices(items):
    pass


def test_listed_jobs_show_their_arguments_within_a_bound(operator, tmp_path):
    configure(store=tmp_path / "later.sqlite3")
    with pytest.warns(NoWorkerWarning):
        older = defer(call("shop.total", 4711, password="hunter2"), delay="2d")
    assert f"4711, password=*** {older.id}" in operator.open("/jobs").text
    defer(call("shop.total", secrets.token_hex(200_000)))
    text = operator.open("/jobs").text
    assert "No worker serves its queue" in text
    assert f"shop.total {older.id}" in text


def test_items_say_that_they_gather(later, operator):
    job = defer(call(update_prices, {"shop": 7}))
    later.advance("1m")
    assert "gathering items" in operator.open("/rooms").text
    assert "more items to share a call with. It should start in 9m." in operator.open("/jobs/job", id=job.id).text


@both_stores
def test_a_failed_job_leads_to_its_key(sim, operator):
    job = defer(sim.call(sim.task(WaitingRoom("crm", times=1, period="1h", key="value"), body=fail), "a/b"))
    sim.drain()
    page = operator.open("/jobs/job", id=job.id)
    assert "Room crm, key a/b" in page.text
    [limit] = page.linked("/rooms/room", "limit")
    assert "In use 100%" in operator.open("/rooms/room", room="crm", limit=limit).text


@one_store
def test_many_stuck_keys_do_not_push_dead_jobs_out_of_sight(sim, operator):
    task = sim.task(WaitingRoom("crm", times=1, period="1d", key="value"))
    for key in [*range(12)] * 2:
        defer(sim.call(task, key))
    defer(sim.call(sim.task(body=fail)))
    sim.drain()
    seen, folded = operator.open("/").text.split("7 more")
    assert (seen.count("crm, key"), "1 dead job" in seen, folded.count("crm, key")) == (5, True, 7)


@both_stores
def test_a_key_is_found_by_its_start_however_far_down_it_is(sim, operator, monkeypatch):
    for name in ("_MOST_SEARCHED", "_IDS_AT_ONCE"):
        monkeypatch.setattr(f"later_plugins.rooms.known.{name}", 2)
    task = sim.task(WaitingRoom("crm", times=1, period="1h", key="value"))
    for key in ("a", "b", "c", "zeta", "zz") * 2:
        defer(sim.call(task, key))
    sim.drain()
    for search, found in (("ze", "crm:zeta"), ("a", "crm:a")):
        assert operator.open("/rooms/room", room="crm", search=search).linked("/rooms/room", "limit") == [found]


@both_stores
def test_a_key_can_be_paused_before_its_first_job(sim, operator):
    task = sim.task(WaitingRoom("crm", times=1, period="1h", key="value"))
    sim.drain()
    [limit] = operator.open("/rooms/room", room="crm", search="new one").linked("/rooms/room", "limit")
    operator.send(operator.open("/rooms/room", room="crm", limit=limit).form("/rooms/pause"))
    job = defer(sim.call(task, "new one"))
    sim.drain()
    assert job.status() == "waiting"


@both_stores
def test_a_room_whose_keys_wait_for_another_names_it(sim, operator):
    each, shared = WaitingRoom("each", times=9, period="1h", key="value"), WaitingRoom("all", times=1, period="1h")
    task = sim.task(each, shared)
    for key in "ab":
        defer(sim.call(task, key))
    sim.drain()
    assert "at the limit in all" in operator.open("/rooms").text


@both_stores
def test_a_worker_shows_what_it_runs(sim, operator):
    job = defer(sim.call(sim.task(WaitingRoom("crm", times=1, period="1h"))))
    sim.started()
    assert operator.open("/workers").linked("/jobs/job", "id") == [job.id]


@one_store
@pytest.mark.parametrize(
    ("referer", "back"),
    [
        (f"http://localhost{PREFIX}/rooms/room?room=a%2Fb", f"{PREFIX}/rooms/room?room=a%2Fb"),
        (f"http://localhost{PREFIX}//elsewhere.example", f"{PREFIX}/"),
        (f"http://elsewhere.example{PREFIX}/jobs", f"{PREFIX}/"),
    ],
)
def test_a_refused_form_leads_back_to_our_own_page(sim, operator, referer, back):
    page = Page(operator.client.post(f"{PREFIX}/rooms/pause", headers={**OWN, "Referer": referer}))
    assert (page.status, page.links[-1]) == (400, back)
