"""Where a store will not carry rings, everything works by polling."""

import errno
import os
import select
from contextlib import closing

import pytest

from later_plugins.storage import notifier, redis_listening
from later_plugins.storage.opening import open_store
from tests.cli.running import as_json
from tests.support.servers import RedisServer
from tests.support.waiting import wait_until
from tests.topologies.servers import ask

DOCUMENTED_ACL = "~{later}:* &{later}:* +@read +@write +@scripting +@pubsub +@connection -@dangerous +time +info"


def refuse(*_):
    raise OSError(errno.EOPNOTSUPP, "Operation not supported")


@pytest.fixture
def server(tmp_path):
    with RedisServer(tmp_path / "redis") as server:
        yield server


def user(server, *rules):
    ask(server, "ACL", "SETUSER", "app", "on", ">pw", "resetchannels", *rules)
    return server.url().replace("//", "//app:pw@")


@pytest.fixture(params=["no channels", "no pub/sub", "no mkfifo", "no folder"])
def deaf(request, tmp_path, monkeypatch):
    """The URL of a store without wake-ups."""
    if request.param == "no channels":
        return user(request.getfixturevalue("server"), "~*", "+@all")
    if request.param == "no pub/sub":
        return user(request.getfixturevalue("server"), "~*", "&*", "+@all", "-@pubsub")
    if request.param == "no mkfifo":
        monkeypatch.setattr(os, "mkfifo", refuse)
    else:
        (tmp_path / "jobs.db-bells").touch()
    return f"sqlite:///{tmp_path}/jobs.db"


def wake_ups(url):
    return next(one for one in as_json("doctor", "--url", url) if one["check"] == "wake-ups")


def test_a_waiter_looks_again_without_a_notification_and_doctor_says_why(deaf):
    store, looks = open_store(deaf), iter([None, None, "found"])
    store.identify()
    store.notify("topic")
    assert store.wait_for("topic", lambda: next(looks), None, "it", every=lambda: 3_600) == "found"
    found = wake_ups(deaf)
    assert (found["level"], found["message"][:12]) == ("warning", "workers poll")


def test_a_step_that_may_not_notify_runs_to_its_end(server, lua):
    store = open_store(user(server, "~*", "+@all"))
    assert store.run(lua("notify('pump')\nreturn call('INCR', prefix .. 'count')")) == 1


def test_a_listener_follows_its_acl_both_ways(server, monkeypatch):
    monkeypatch.setattr(redis_listening, "_ASK_AGAIN", 0)
    store = open_store(user(server, "~*", "&*", "+@all"))
    with closing(store.listen("topic")) as listener:
        user(server)
        ask(server, "CLIENT", "KILL", "TYPE", "pubsub")  # as all but early versions of Redis 6.2 do by themselves
        wait_until(lambda: listener.wait(0.01) and listener.refusal)
        user(server, "&*")
        wait_until(lambda: not listener.wait(0.01) and not listener.refusal)
        store.notify("topic")
        assert listener.wait(30)


def test_the_acl_in_the_manual_is_enough(server, write):
    url = user(server, *DOCUMENTED_ACL.split())
    assert open_store(url).run(write) == 1
    assert wake_ups(url)["level"] == "ok"


def test_an_event_loop_can_watch_and_nudge_a_listener_that_has_no_named_pipe(tmp_path, monkeypatch):
    monkeypatch.setattr(os, "mkfifo", refuse)
    with closing(open_store(tmp_path / "jobs.db").listen("topic")) as listener:
        listener.add("queue")
        listener.discard("queue")
        assert select.select([listener], [], [], 0)[0] == []
        listener.nudge()
        assert select.select([listener], [], [], 30)[0] == [listener]


@pytest.mark.parametrize("age", [60, 0], ids=["long after the last change", "within one tick of a coarse clock"])
def test_a_new_listener_is_heard_although_the_folder_of_pipes_is_not_listed_each_time(tmp_path, monkeypatch, age):
    store, folder, listings = open_store(tmp_path / "later.sqlite3"), tmp_path / "later.sqlite3-bells", []
    with closing(store.listen("first")) as first:
        changed = folder.stat().st_mtime_ns - age * 10**9
        os.utime(folder, ns=(changed, changed))
        monkeypatch.setattr(notifier.time, "time_ns", lambda: changed + age * 10**9)
        monkeypatch.setattr(os, "listdir", lambda path, real=os.listdir: listings.append(path) or real(path))
        for _ in range(3):
            store.notify("first")
            assert first.wait(0)
        assert len(listings) == (1 if age else 3)
        with closing(store.listen("second")) as second:
            if not age:
                os.utime(folder, ns=(changed, changed))
            store.notify("second")
            assert second.wait(0)
