"""What every kind of store does."""

import threading
import time
from contextlib import closing

import pytest

from later_plugins.core.errors import WaitTimeout


def test_the_id_is_stable(store):
    assert store.id == store.identify() != ""


def test_a_store_knows_when_it_was_made(store, clock):
    made = clock.advance(5)
    assert store.created == made
    clock.advance(5)
    store.identify()
    assert store.created == made


def test_a_store_that_has_an_id_and_no_time_was_made_at_zero(store):
    known = store.id
    if store.kind == "redis":
        store.client.hdel(store.prefix + "meta", "created")
    else:
        with store.step() as step:
            step.execute("DELETE FROM later_meta WHERE name = 'created'")
    assert (store.identify(), store.created) == (known, 0)


def test_time_is_in_milliseconds(store):
    assert abs(store.now() - time.time() * 1000) < 60_000


def test_a_virtual_clock_replaces_it(store, clock):
    assert clock.advance(5) == store.now()


def test_a_notification_reaches_each_listener_of_its_topic_and_no_other(store):
    topic = "a/../b *"
    with closing(store.listen(topic)) as one, closing(store.listen(topic)) as two, closing(store.listen("a")) as other:
        store.notify(topic)
        assert (one.wait(30), two.wait(30)) == (True, True)
        assert (one.wait(0.01), other.wait(0.01)) == (False, False)


def test_wait_for_looks_again_at_a_notification(store):
    looks = []
    ringer = threading.Thread(target=store.notify, args=["topic"])

    def look():
        looks.append(None)
        if len(looks) == 2:
            ringer.start()
        return "found" if len(looks) == 3 else None

    assert store.wait_for("topic", look, None, "it", every=lambda: 3_600) == "found"
    ringer.join()


def test_wait_for_names_what_it_gave_up_on(store):
    with pytest.raises(WaitTimeout, match="for the batch"):
        store.wait_for("topic", lambda: None, 0.01, "the batch")
