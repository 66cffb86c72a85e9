"""The result backend, without a worker."""

import contextvars
import pickle
import sqlite3
import sys
from contextlib import closing

import pytest
from celery.app.task import Context
from celery.exceptions import TimeoutError as ResultTimeout
from celery.utils.functional import regen

from tests.celery_sqlite.app import make_app
from tests.support.clock import Clock

DAY = 86_400_000


@pytest.fixture
def backend(site):
    return site.app.backend


@pytest.fixture
def clock(backend):
    backend.results.store.clock = Clock()
    return backend.results.store.clock


def open_chord(site, size):
    body = site.task("echo").s()
    body.freeze()
    site.app.backend.apply_chord(("chord", [site.app.AsyncResult(f"member-{n}") for n in range(size)]), body)
    site.app.backend.set_chord_size("chord", size)

    def finish(number):
        request = Context(id=f"member-{number}", group="chord", group_index=number, chord=body, ignore_result=True)
        site.app.backend.mark_as_done(request.id, number, request)

    return finish


def callbacks(site):
    with site.app.connection() as connection:
        messages = iter(lambda: connection.default_channel.basic_get("celery"), None)
        return [message.payload[0] for message in messages]


@pytest.mark.parametrize("serializer", ["json", "pickle", "msgpack"])
def test_results_come_back_in_each_serializer(tmp_path, serializer):
    app = make_app(tmp_path, result_serializer=serializer, accept_content=[serializer])
    app.backend.mark_as_done("id", {"é": [1, None, b"\xff"]})
    assert app.AsyncResult("id").get(timeout=30) == {"é": [1, None, b"\xff"]}


def test_waiting_for_a_missing_result_times_out(site):
    result = site.app.AsyncResult("unknown")
    with pytest.raises(ResultTimeout):
        result.get(timeout=0.01)
    with pytest.raises(ResultTimeout):
        site.app.GroupResult("group", [result]).get(timeout=0.01)


def test_groups_are_saved_and_results_forgotten(site, backend):
    backend.mark_as_done("id", 1)
    site.app.GroupResult("group", [site.app.AsyncResult("id")]).save()
    restored = site.app.GroupResult.restore("group", app=site.app)
    assert restored.get(timeout=30) == [1]
    restored.forget()
    assert site.app.AsyncResult("id").state == "PENDING"


def test_expired_results_are_unseen_and_later_writes_delete_them(site, backend, clock):
    for number in range(30):
        backend.mark_as_done(f"old-{number}", number)
    clock.advance(DAY - 1)
    assert backend.get_state("old-0") == "SUCCESS"
    clock.advance(1)
    assert backend.get_state("old-1") == "PENDING"
    backend.mark_as_done("new-0", 0)
    backend.mark_as_done("new-1", 1)
    assert len(site.column("SELECT key FROM later_results")) == 2


@pytest.mark.parametrize("never", [None, 0])
def test_results_can_be_kept_for_good(tmp_path, never):
    backend = make_app(tmp_path, result_expires=never).backend
    backend.results.store.clock = clock = Clock()
    backend.mark_as_done("id", 1)
    clock.advance(1_000 * DAY)
    backend.cleanup()
    assert backend.get_state("id") == "SUCCESS"


def test_a_member_that_runs_twice_counts_once(site):
    finish = open_chord(site, 2)
    finish(1)
    finish(1)
    assert callbacks(site) == []
    for number in (0, 0, 1):
        finish(number)
    assert callbacks(site) == [[[0, 1]]]


def test_a_worker_that_dies_before_sending_the_callback_leaves_it_to_the_redelivery(site, backend, monkeypatch):
    finish = open_chord(site, 2)
    finish(0)
    with monkeypatch.context() as patch:
        patch.setattr(backend, "_join", lambda *_: sys.exit(1))
        with pytest.raises(SystemExit):
            finish(1)
    finish(0)
    assert callbacks(site) == []
    finish(1)
    assert callbacks(site) == [[[0, 1]]]


def test_a_slow_chord_outlives_the_expiry_and_a_finished_one_does_not(site, backend, clock):
    finish = open_chord(site, 2)
    finish(0)
    clock.advance(30 * DAY)
    backend.cleanup()
    finish(1)
    assert callbacks(site) == [[[0, 1]]]
    clock.advance(DAY)
    backend.cleanup()
    assert [site.column(f"SELECT * FROM later_chord{table}") for table in ("s", "_parts", "_shapes")] == [[], [], []]


def finish_member(site, member, position, value):
    request = Context(id=member, group="chord", group_index=position, chord=site.task("echo").s(), ignore_result=True)
    site.app.backend.mark_as_done(member, value, request)


def test_a_generators_chord_takes_its_size_from_its_sender_and_counts_each_place_once(site, backend):
    backend.apply_chord(("chord", regen(iter(pytest.fail, None))), site.task("echo").s())
    contextvars.Context().run(backend.set_chord_size, "chord", 1)  # a worker, for an inner group
    for _ in range(2):
        finish_member(site, "frozen", 1, "b")
    backend.set_chord_size("chord", 2)
    assert callbacks(site) == []
    finish_member(site, "frozen", 0, "a")
    assert callbacks(site) == [[["a", "b"]]]


def test_a_chord_that_the_first_release_left_in_flight_can_grow_and_complete(site, backend):
    backend.cleanup()
    with closing(sqlite3.connect(site.folder / "jobs.sqlite3")) as connection, connection:
        connection.execute("INSERT INTO later_chords (id, size, arrived) VALUES ('chord', 2, 1)")
        connection.execute("""INSERT INTO later_chord_shapes VALUES ('chord', '["a", "b"]')""")
        connection.execute("INSERT INTO later_chord_parts VALUES ('chord', 'a', 0, ?)", [b'["a", "SUCCESS", 1]'])
    backend.add_to_chord("chord", site.app.AsyncResult("c"))
    finish_member(site, "a", 0, 1)
    finish_member(site, "b", 1, 2)
    assert callbacks(site) == []
    finish_member(site, "c", 1, 3)
    assert callbacks(site) == [[[1, 2, 3]]]


def test_a_pickled_backend_finds_the_same_file(backend):
    backend.mark_as_done("id", 1)
    assert pickle.loads(pickle.dumps(backend)).get_result("id") == 1
