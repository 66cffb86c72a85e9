"""What a body tells its room is not worth holding a worker's slot for."""

from contextlib import suppress

import pytest

from later_plugins import RetryAfter, WaitingRoom, check_quota
from later_plugins.rooms import inline_turn
from later_plugins.storage.base import retry_timeout
from later_plugins.storage.opening import open_store
from later_plugins.storage.watch import watch
from tests.support.waiting import wait_until

room = WaitingRoom("told in an outage", times=9, period="1h", concurrency=1, provider="github")


def told_to_wait():
    raise RetryAfter(0.01)


TELLING = {
    "observe": lambda: room.observe(remaining=5, reset=5),
    "settle": lambda: room.settle(2),
    "check_quota": lambda: check_quota({"x-ratelimit-remaining": "5", "x-ratelimit-reset": "5"}),
    "RetryAfter": told_to_wait,
    "nothing": lambda: None,
}


@pytest.mark.parametrize("what", TELLING)
def test_a_store_that_refuses_is_asked_once_and_the_slot_is_freed_when_it_is_back(faulty, monkeypatch, what):
    store, waits = open_store(faulty.server.url()), []
    monkeypatch.setattr(inline_turn, "current_store", lambda: store)
    attempt = store.attempt
    with suppress(RetryAfter), room.enter():
        faulty.fail("min-replicas-to-write")
        monkeypatch.setattr(store, "attempt", lambda step: waits.append(retry_timeout.get()) or attempt(step))
        TELLING[what]()
    assert set(waits) == {0}
    faulty.mend("min-replicas-to-write")
    wait_until(lambda: not watch(store).down)
    with room.enter(timeout=5):
        pass
