"""What each page says, and what its buttons do."""

import itertools
import json

import pytest

from later_plugins import (
    Batch,
    BatchResults,
    RetryAfter,
    Schedule,
    StepStatus,
    Stream,
    WaitingRoom,
    Workflow,
    configure,
    defer,
)
from later_plugins.batches.queries import batch_named
from later_plugins.dashboard import graph
from later_plugins.stats.sampling import sample
from tests.support.servers import RedisServer

from .visiting import READS, both_stores, one_store
from .work import fail, fill


def every_page(visitor, page):
    yield page
    while page.next:
        yield (page := visitor.follow(page.next))


@both_stores
def test_an_empty_store_says_what_to_do(sim, operator):
    hints = {
        "/": "Nothing needs attention" if sim.store.kind == "sqlite" else "Set appendonly yes",
        "/rooms": "@waiting_room",
        "/jobs": "defer()",
        "/batches": "with Batch()",
        "/schedules": "every(",
        "/workflows": "start()",
        "/streams": "emit()",
    }
    assert [route for route, hint in hints.items() if hint not in operator.open(route).text] == []
    sim.clock.advance(sim.lease + 1)
    assert "later run --app" in operator.open("/workers").text


def test_a_store_that_is_down_gets_a_page_of_its_own(operator, tmp_path):
    with RedisServer(tmp_path) as server:
        url = server.fresh_url()
    configure(store=url.replace("//", "//:hunter2@"))
    for route in ("/", "/jobs", "/schedules"):
        page = operator.open(route)
        assert (page.status, "The store is unavailable" in page.text) == (503, True)
        assert "hunter2" not in page.response.text
    assert {operator.open(route).status for route in READS if "static" in route} == {200}


@both_stores
def test_the_overview_puts_trouble_first(sim, operator):
    fill(sim)
    text = operator.open("/").text
    assert (
        text.index("'acme' of sim has 1 queued job and no worker") < text.index("2 dead jobs") < text.index("History")
    )
    assert "2 succeeded, 2 failed, now" in text
    assert "acme sim none" in operator.open("/workers").text


@both_stores
def test_a_job_says_why_it_waits_and_until_when(sim, operator):
    task = sim.task(WaitingRoom("crm", times=1, period="10m", key="value"))
    *_, last = [defer(sim.call(task, "acme")) for _ in range(3)]
    sim.drain()
    text = operator.open("/jobs/job", id=f" {last.id} ").text
    assert "It should start in 20m, behind 1 job." in text
    assert "Held by crm, key acme: 1 in 10m" in text
    assert "starts in 20m" in operator.open("/jobs", state=" Waiting", key="acme ").text


@both_stores
def test_a_job_too_far_back_to_count_says_when_its_line_drains(sim, operator, monkeypatch):
    monkeypatch.setattr("later_plugins.dashboard.pages.jobs.MOST_COUNTED", 2)
    task = sim.task(WaitingRoom("crm", times=1, period="10m", key="value"))
    jobs = [defer(sim.call(task, "acme")) for _ in range(6)]
    sim.drain()
    said = {"sqlite": "The last in its line should start in 50m.", "redis": "It should start in 40m, behind 3 jobs."}
    assert said[sim.store.kind] in operator.open("/jobs/job", id=jobs[4].id).text


@both_stores
def test_a_job_shows_its_end_and_can_be_retried(sim, operator):
    good, bad = defer(sim.call(sim.task(), {"cents": 990})), defer(sim.call(sim.task(body=fail), "no stock"))
    sim.drain()
    assert 'Result { "cents": 990 }' in operator.open("/jobs/job", id=good.id).text
    page = operator.open("/jobs/job", id=bad.id)
    assert "raise ValueError(value) ValueError: no stock" in page.text
    assert "Retried 1 job." in operator.send(page.form("/jobs/retry")).text
    assert bad.status() == "queued"
    assert "Retried 0 jobs. 1 job stayed as before" in operator.send(page.form("/jobs/retry")).text
    assert operator.open("/jobs/job", id="unknown").status == 404
    assert "did you mean 'failed'" in operator.open("/jobs", state="faild").text


@both_stores
@pytest.mark.parametrize("key", ["acme", ("acme", 7), None, " "], ids=repr)
def test_a_key_is_found_paused_limited_and_cancelled(sim, operator, key):
    room = WaitingRoom(
        "crm", times=1, period="1h", key=lambda value: tuple(value) if isinstance(value, list) else value
    )
    task = sim.task(room)
    jobs = [defer(sim.call(task, value)) for value in (key, key, key, "other", "other")]
    sim.drain()
    [limit, other] = operator.open("/rooms/room", room="crm").linked("/rooms/room", "limit")[:2]
    limit, other = (other, limit) if limit == "crm:other" else (limit, other)
    assert operator.open("/rooms/room", room="crm", search=" OTH").linked("/rooms/room", "limit") == [other]
    page = operator.open("/rooms/room", room="crm", limit=limit)
    assert "The next job can start in 1h." in page.text

    assert operator.send(page.form("/rooms/pause"), duration="soon").status == 400
    paused = operator.send(page.form("/rooms/pause"), duration=" 2 Hours ")
    assert "is paused. The next job can start in 2h." in paused.text
    operator.send(paused.form("/rooms/resume"))
    limited = operator.send(page.form("/rooms/set-limit"), times="2")
    sim.drain()
    assert [job.status() for job in jobs] == ["succeeded", "succeeded", "waiting", "succeeded", "waiting"]
    assert "to 1 in 1h" in operator.send(limited.form("/rooms/reset-limit")).text

    question = operator.follow(next(link for link in page.links if "/jobs/confirm" in link))
    assert "Cancel 1 job?" in question.text
    operator.send(question.form("/jobs/change-all"))
    assert [job.status() for job in jobs[2:]] == ["cancelled", "succeeded", "waiting"]


@both_stores
def test_a_room_charts_its_use_and_names_its_cause(sim, operator):
    def refused(value):
        raise RetryAfter("5m")

    defer(sim.call(sim.task(WaitingRoom("api", times=4, period="1h"), body=refused), 1))
    sim.drain()
    sample(sim.store)
    text = operator.open("/rooms/room", room="api").text
    assert "25% of the limit, now" in text
    assert "asked for a wait. The next job can start in 5m." in text
    assert "told to wait" in operator.open("/rooms").text


@both_stores
def test_a_batch_shows_progress_and_errors_and_is_steered(sim, operator):
    good, bad, worse = sim.task(), sim.task(body=fail), sim.task(body=lambda value: {}[value])
    with Batch("import") as batch:
        batch.extend(sim.call(task, "x") for task in (good, worse, bad, bad))
        slow = sim.task(WaitingRoom("slow", times=1, period="1d"))
        batch.extend(sim.call(slow) for _ in range(6))
    sim.advance("1m")
    page = operator.open("/batches/batch", id="import")
    assert "5 of 10 ended, with about 1m left" in page.text
    assert "The limit is used up. The last member that waits should start in 4d 23h" in page.text
    assert page.text.index("ValueError: x") < page.text.index("KeyError: 'x'")
    assert "Retrying 3 failed jobs" in operator.send(page.form("/batches/retry")).text
    assert "Cancelled 8 members" in operator.send(page.form("/batches/cancel")).text
    assert BatchResults("import").status().done


@both_stores
def test_errors_are_counted_up_to_a_bound(sim, operator, monkeypatch):
    monkeypatch.setattr("later_plugins.batches.queries._MOST_ERRORS", 3)
    bad = sim.task(body=lambda: fail('half a pair, \udc80, and "type":"Other"'))
    with Batch("import") as batch:
        batch.extend(sim.call(bad) for _ in range(5))
    sim.drain()
    assert (
        "Errors by type Among 3 of 5; the download has all ValueError"
        in operator.open("/batches/batch", id="import").text
    )


@both_stores
def test_a_download_does_not_shorten_a_batchs_life(sim, operator):
    with Batch("import") as batch:
        batch.add(sim.call(sim.task(), {"a": 1}), "first")
    sim.drain()
    expires = batch_named(sim.store, "import").expires
    download = operator.open("/batches/download", id="import").response
    assert json.loads(download.text) == {"key": "first", "result": {"a": 1}}
    assert batch_named(sim.store, "import").expires == expires
    BatchResults("import").results()
    assert batch_named(sim.store, "import").expires < expires


@both_stores
def test_a_schedule_is_described_run_and_paused(sim, operator):
    schedule = Schedule.create("digest", "0 9 * * 1-5", sim.call(sim.task(), "sent"), timezone="UTC")
    page = operator.open("/schedules", search="dig")
    assert schedule.status().description[1:] in page.text
    paused = operator.send(page.form("/schedules/pause"))
    operator.send(page.form("/schedules/run"))
    sim.drain()
    assert (sim.ran(), schedule.status().state) == (["sent"], "paused")
    assert "succeeded" in operator.send(paused.form("/schedules/resume")).text
    assert schedule.status().state == "active"


@both_stores
def test_a_run_is_drawn_retried_and_cancelled(sim, operator):
    flow = Workflow("release")
    flow.step("test", sim.call(sim.task(body=fail), "red"))
    flow.step("ship", sim.call(sim.task()), after="test")
    run = flow.start()
    sim.drain()
    assert operator.open("/workflows", state="Failed", search="REL").linked("/workflows/run", "id") == [run.id]
    assert operator.open("/workflows", state="running").linked("/workflows/run", "id") == []
    page = operator.open("/workflows/run", id=run.id)
    assert [found["class"] for tag, found in page.elements if tag == "g"] == ["failed", "skipped"]
    operator.send(operator.send(page.form("/workflows/retry")).form("/workflows/cancel"))
    assert run.status().state == "cancelled"


def test_a_wide_graph_folds_all_but_its_trouble_and_no_boxes_overlap():
    fan = {
        f"part {number}": StepStatus("failed" if number == 700 else "succeeded", ("split",)) for number in range(900)
    }
    drawing = graph.draw({"split": StepStatus("succeeded"), **fan, "join": StepStatus("skipped", ("split", *fan))})
    assert {"split", "part 700", "891 more", "join"} < {box.name for box in drawing.boxes}
    for one, other in itertools.combinations(drawing.boxes, 2):
        assert abs(one.x - other.x) > graph.WIDTH or abs(one.y - other.y) > graph.HEIGHT
    assert all(0 <= box.y <= drawing.height - graph.HEIGHT for box in drawing.boxes)


@both_stores
def test_dead_events_are_revived_or_discarded_only_if_ticked(sim, operator):
    stream = Stream("orders")
    stream.publish_many([("order.placed", number) for number in range(5)])
    consumer = stream.consumer("warehouse", max_deliveries=1)
    consumer.nack(*consumer.take(3), reason="no postcode")
    assert "warehouse Every type 2 – 3" in operator.open("/streams").text  # noqa: RUF001
    page = operator.open("/streams/dead", stream="orders", group="warehouse")
    operator.send(page.form("/streams/discard"), offset=[])
    operator.send(page.form("/streams/discard"), offset=["0"])
    operator.send(page.form("/streams/revive"), offset=["1"])
    assert ([event.offset for event in consumer.dead()], [event.offset for event in consumer.take()]) == (
        [2],
        [1, 3, 4],
    )


@both_stores
def test_paging_reaches_everything_once(sim, operator):
    task, limited = sim.task(), sim.task(WaitingRoom("crm", times=1, period="1h", key="value"))
    flow, stream = Workflow("flow"), Stream("orders")
    flow.step("only", sim.call(task), delay="1h")
    for number in range(53):
        with Batch(f"batch {number}") as batch:
            batch.extend([sim.call(limited, number)] * 2)
        Schedule.create(f"schedule {number}", "1d", sim.call(task))
        stream.publish("placed")
        flow.start()
    consumer = stream.consumer("warehouse", max_deliveries=1)
    consumer.nack(*consumer.take())
    sim.drain()
    for route, query, kind in (
        ("/batches", {}, "batch"),
        ("/schedules", {}, "schedule"),
        ("/workflows", {}, "run"),
        ("/jobs", {"state": "waiting"}, "job"),
        ("/rooms/room", {"room": "crm"}, "key"),
        ("/streams/dead", {"stream": "orders", "group": "warehouse"}, "event"),
    ):
        pages = list(every_page(operator, operator.open(route, **query)))
        rows = [found["id"] for page in pages for tag, found in page.elements if tag == "tr" and "id" in found]
        assert (route, len(pages), len(rows), len({*rows})) == (route, 2, 53, 53)
        assert all(row.startswith(kind) for row in rows)


@one_store
def test_a_notice_is_shown_once(sim, operator):
    job = defer(sim.call(sim.task()), delay="1h")
    assert "Cancelled 1 job." in operator.send(operator.open("/jobs").form("/jobs/cancel")).text
    assert "Cancelled 1 job." not in operator.open("/jobs").text
    assert job.status() == "cancelled"
