"""Canvases that must end the same way on our backend as on Celery's own for Redis."""

import sys
from pathlib import Path

import pytest
from celery import chain, chord, group
from celery.exceptions import ChordError

from tests.celery_sqlite.app import make_app
from tests.support.processes import Processes
from tests.support.waiting import wait_until


@pytest.fixture(scope="module", params=["sqlite", "redis"])
def app(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("like-redis")
    env = {"BACKEND": request.getfixturevalue("redis_server").fresh_url()} if request.param == "redis" else {}
    command = [sys.executable, "-m", "celery", "-A", "tests.celery_sqlite.app", "worker", "-l", "info", "-P", "solo"]
    with Processes(folder) as processes, make_app(folder, env.get("BACKEND")) as app:
        worker = processes.start(command, {"WORKER": 1, "PYTHONPATH": Path(__file__).parents[2], **env}, folder)
        worker.wait_for_log(" ready.")
        yield app
        # A result that is collected after Redis has stopped would spend minutes trying to unsubscribe.
        app.backend.remove_pending_result = lambda result: result


def test_a_failed_chord_raises_its_members_exception_to_one_who_already_waits(app):
    tasks = app.tasks
    result = chord([tasks["nap"].s(0.1), tasks["fail"].s()], tasks["echo"].s()).delay()
    with pytest.raises(KeyError, match="on purpose"):
        result.get(timeout=30)
    with pytest.raises(ChordError, match="on purpose"):
        app.AsyncResult(result.id).get(timeout=30)


@pytest.mark.parametrize("header", [list, iter])
def test_an_added_member_is_waited_for_and_stands_by_the_one_that_added_it(app, header):
    grow, echo = app.tasks["grow"], app.tasks["echo"]
    members = header([grow.s("a"), echo.s("b"), grow.s("c")])
    assert chord(members, echo.s()).delay().get(timeout=30) == ["a", "a", "b", "c", "c"]


def test_a_generators_members_run_before_it_ends(app):
    echo = app.tasks["echo"]

    def members():
        yield app.tasks["grow"].s(0).set(task_id="early")
        yield from (echo.s(number) for number in range(1, 6))
        wait_until(app.AsyncResult("early").ready)
        yield chain(echo.s(6), echo.s())

    assert chord(members(), echo.s()).delay().get(timeout=30) == [0, 0, 1, 2, 3, 4, 5, 6]


def test_on_message_and_a_groups_then_are_called(app):
    told, done = [], []
    assert app.tasks["echo"].apply_async([1], countdown=0.05).get(timeout=30, on_message=told.append) == 1
    result = group(app.tasks["echo"].s(number) for number in range(2)).delay()
    result.then(lambda *_: done.append(True))
    assert (result.get(timeout=30), done, told[-1]["status"]) == ([0, 1], [True], "SUCCESS")
