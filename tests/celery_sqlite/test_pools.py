"""What must hold on each of Celery's pools."""

import pytest
from celery import chain, chord, group
from celery.exceptions import ChordError, TaskRevokedError

from tests.support.waiting import wait_until

HELD = "SELECT id FROM later_broker_messages WHERE queue = 'celery' AND lease IS NOT NULL"


def test_a_result_comes_back_at_a_notification_with_no_polling_on_either_side(busy_site):
    for number in range(20):
        assert busy_site.task("echo").delay(number).get(timeout=600, interval=600) == number


def test_a_failure_is_raised_by_get(busy_site):
    with pytest.raises(KeyError, match="on purpose"):
        busy_site.task("fail").delay().get(timeout=30)


def test_retries_and_countdowns_run(busy_site):
    assert busy_site.task("flaky").apply_async(countdown=0.05).get(timeout=30) == 2


def test_a_worker_holds_no_more_than_its_prefetch(busy_site):
    wait_until(lambda: not busy_site.column(HELD))
    results = [busy_site.task("hold").delay("many") for _ in range(6)]
    wait_until(lambda: len(busy_site.starts("many")) == busy_site.slots)
    wait_until(lambda: len(busy_site.column(HELD)) == busy_site.slots)
    with busy_site.app.connection() as connection:
        assert connection.default_channel.queue_declare("celery", passive=True).message_count == 6 - busy_site.slots
    busy_site.release("many")
    assert [result.get(timeout=30) for result in results] == [False] * 6


def test_a_backlog_drains_through_a_full_prefetch_without_stalling(busy_site):
    # Waiting for Celery's own loop after each acknowledgement would take 75 seconds or more.
    results = group(busy_site.task("nap").s(0.002) for _ in range(150)).delay()
    assert results.get(timeout=40) == [None] * 150


def test_chains_groups_and_chords_keep_their_order(busy_site):
    echo, add = busy_site.task("echo"), busy_site.task("add")
    assert chain(echo.s(1), add.s(2), add.s(3)).delay().get(timeout=30) == 6
    assert chord([echo.s(n) for n in range(12)], echo.s()).delay().get(timeout=30) == list(range(12))
    assert chord((echo.s(n) for n in range(3)), echo.s()).delay().get(timeout=30) == [0, 1, 2]
    assert (echo.s(1) | group(add.s(1), add.s(2)) | echo.s()).delay().get(timeout=30) == [2, 3]
    assert chord([echo.s(1) | add.s(1), echo.s(3)], echo.s()).delay().get(timeout=30) == [2, 3]
    assert (group(echo.s(1), echo.s(2)) | echo.s() | add.s([3])).delay().get(timeout=30) == [1, 2, 3]
    assert chord([echo.s(1)], echo.s()).delay().get(timeout=30) == [1]
    assert chord([], echo.s()).delay().get(timeout=30) == []


def test_chords_nest(busy_site):
    echo, add = busy_site.task("echo"), busy_site.task("add")
    inner = chord([echo.s(1), echo.s(2)], echo.s())
    assert chord([inner, echo.s(3)], echo.s()).delay().get(timeout=30) == [[1, 2], 3]
    fanned = echo.s(1) | group(add.s(1), add.s(2))
    assert chord([fanned, echo.s(9)], echo.s()).delay().get(timeout=30) == [[2, 3], 9]
    assert chord([echo.s(9), fanned], echo.s()).delay().get(timeout=30) == [9, [2, 3]]
    spread = chord([echo.s(1), echo.s(2)], group(echo.s(), echo.s()))
    assert chord([spread, echo.s(9)], echo.s()).delay().get(timeout=30) == [[[1, 2], [1, 2]], 9]
    assert chord([busy_site.task("spread").s(2), echo.s(9)], echo.s()).delay().get(timeout=30) == [[0, 1], 9]


def test_a_chord_with_a_failed_member_fails_naming_it(busy_site):
    result = chord([busy_site.task("echo").s(1), busy_site.task("fail").s()], busy_site.task("echo").s()).delay()
    wait_until(result.failed)
    assert isinstance(result.result, ChordError | KeyError)
    assert "on purpose" in str(result.result)


def test_a_chord_fails_when_a_members_chain_breaks_early(busy_site):
    echo = busy_site.task("echo")
    result = chord([busy_site.task("fail").s() | echo.s(), echo.s(1)], echo.s()).delay()
    wait_until(result.failed)
    assert "on purpose" in str(result.result)


def test_remote_control_pings_and_revokes(busy_site):
    control = busy_site.app.control
    assert control.ping(["one@test"], timeout=30) == [{"one@test": {"ok": "pong"}}]
    assert control.revoke("doomed", destination=["one@test"], reply=True, timeout=30)
    with pytest.raises(TaskRevokedError):
        busy_site.task("echo").apply_async([1], task_id="doomed").get(timeout=30)
    assert busy_site.column("SELECT name FROM later_broker_queues WHERE name LIKE '%reply%'") == []
