"""Redis cannot undo a script that an ACL stops half way, so a user who lacks a command runs none."""

import re
from pathlib import Path

import pytest

from later_plugins.core.errors import StoreUnavailable
from later_plugins.storage import redis as redis_store
from later_plugins.storage.opening import open_store
from later_plugins.storage.scripts import IDENTIFY, Script
from tests.support.lua import FILES
from tests.support.servers import RedisServer
from tests.topologies.servers import ask

SOURCE = next(path for path in FILES if path.name == "identify.lua").read_text()
NEEDED = set(re.findall(r"\b([A-Z]+) = \d", SOURCE))


@pytest.fixture(scope="module")
def running_server(tmp_path_factory):
    with RedisServer(tmp_path_factory.mktemp("acl")) as server:
        yield server


@pytest.fixture(params=["asking", "trying"])
def server(request, running_server, monkeypatch):
    """It is also made to do without the function that Redis 6.2 lacks."""
    if request.param == "trying":
        monkeypatch.setattr(redis_store, "IDENTIFY", older := Script(Path(IDENTIFY._body)))
        older.source = IDENTIFY.source.replace("if redis.acl_check_cmd", "if false")
    ask(running_server, "FLUSHALL")
    return running_server


def user(server, *rules):
    ask(server, "ACL", "SETUSER", "app", "reset", "on", ">pw", "~{later}:*", "+@all", "-@dangerous", *rules)
    return server.url().replace("//", "//app:pw@")


def test_every_command_of_a_script_is_checked():
    used = {name for path in FILES for name in re.findall(r"call\('([A-Z]+)'", path.read_text())}
    assert used - NEEDED == {"PUBLISH", "SCAN", "TIME"}  # a hint, and two that come before any write


def test_the_check_changes_nothing(server):
    store = open_store(user(server))
    store.identify()
    assert ask(server, "DBSIZE") == 1
    assert ask(server, "HLEN", store.prefix + "meta") == 3


def test_each_missing_command_is_named(server):
    store = open_store(user(server))
    store.identify()
    for name in NEEDED - {"HMGET"}:  # which every script begins with
        user(server, f"-{name}")
        with pytest.raises(StoreUnavailable, match=f"may not run {name},"):
            store.identify()


def test_a_user_who_only_reads_is_accepted(server):
    made = open_store(user(server)).id
    assert open_store(user(server, "-@write")).id == made


def test_a_step_that_was_stopped_half_way_is_not_repeated_until_the_acl_is_mended(server, tmp_path):
    (body := tmp_path / "two.lua").write_text(
        "local count = call('HINCRBY', meta, 'count', 1)\ncall('ZADD', prefix .. 'set', 1, 1)\nreturn count\n"
    )
    store, step = open_store(user(server)), Script(body)
    assert store.run(step) == 1
    user(server, "-zadd")
    for _ in range(3):
        with pytest.raises(StoreUnavailable):
            store.run(step)
    user(server)
    assert store.run(step) == 3
    assert ask(server, "HEXISTS", store.prefix + "meta", "damaged")
