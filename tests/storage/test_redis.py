import traceback
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
import redis

from later_plugins.core.errors import ConfigurationError, StoreUnavailable
from later_plugins.storage.base import retry_forever, waiting_up_to
from later_plugins.storage.opening import open_store
from tests.support.servers import RedisServer
from tests.support.waiting import wait_until


def test_a_newer_format_is_refused_by_name(redis_url):
    store = open_store(redis_url)
    store.identify()
    store.client.hset(store.prefix + "meta", "format", 99)
    with pytest.raises(ConfigurationError, match=r"format 99.*upgrade later-plugins"):
        open_store(redis_url).identify()


def test_a_process_that_is_running_refuses_a_newer_format_before_it_writes(redis_url, write):
    store = open_store(redis_url)
    store.identify()
    store.client.hset(store.prefix + "meta", "format", 99)
    with pytest.raises(ConfigurationError, match=r"format 99.*upgrade later-plugins"):
        store.run(write)
    assert store.client.keys() == [b"{later}:meta"]


def test_a_wiped_namespace_gets_its_id_back_and_the_step_runs_once(redis_url, write):
    store = open_store(redis_url)
    known = store.id
    store.client.flushdb()
    store.clock = lambda: 7
    assert store.run(write) == 1
    other = open_store(redis_url)
    assert (other.id, other.created, store.created) == (known, 7, 7)


def test_a_step_learns_the_id_that_another_process_gave_a_wiped_namespace(redis_url, write):
    store = open_store(redis_url)
    old = store.id
    store.client.flushdb()
    new = open_store(redis_url).id
    assert (store.run(write), store.id) == (1, new)
    assert new != old


def test_keys_follow_the_hosts_prefix_and_share_a_hash_tag(redis_url):
    store = open_store(redis_url, "a}b", key_prefix="app:")
    store.identify()
    assert store.client.keys() == [b"app:{a%7Db}:meta"]


def test_a_server_that_may_evict_anything_is_refused_unless_allowed(tmp_path):
    with RedisServer(tmp_path, "--maxmemory-policy", "allkeys-lru") as server:
        with pytest.raises(ConfigurationError, match=r"allkeys-lru.*allow_eviction=True"):
            open_store(server.url()).identify()
        allowed = open_store(server.url(), allow_eviction=True)
        allowed.client.config_set("maxmemory-policy", "volatile-lru")
        assert open_store(server.url()).id == allowed.id


def test_a_server_that_is_down_is_waited_for(tmp_path, caplog):
    with RedisServer(tmp_path, "--appendonly", "yes", "--appendfsync", "always") as server:
        store = open_store(server.url())
        before = store.id
        server.kill()

        def impatient():
            with waiting_up_to(0):
                return retry_forever(store.identify)

        with ThreadPoolExecutor() as threads:
            steps = [threads.submit(store.identify), threads.submit(impatient)]
            try:
                wait_until(lambda: "is unavailable" in caplog.text)
            finally:
                server.start()
            assert [step.result() for step in steps] == [before, before]


def test_a_connection_that_the_server_closed_while_it_was_idle_is_no_outage(redis_url):
    store = open_store(redis_url)
    with waiting_up_to(0), redis.Redis.from_url(redis_url) as other:
        known = store.id
        assert other.client_kill_filter(_id=store.client.client_id()) == 1
        assert store.identify() == known


def test_a_listener_hears_again_after_a_restart(tmp_path):
    with RedisServer(tmp_path) as server:
        store = open_store(server.url())
        with closing(store.listen("topic")) as listener:
            server.kill()
            listener.wait(0.01)
            server.start()
            wait_until(lambda: not listener.wait(0.2))
            store.notify("topic")
            assert listener.wait(30)


def test_errors_hold_no_password(tmp_path):
    with RedisServer(tmp_path, "--requirepass", "right") as server:
        store = open_store(server.url().replace("//", "//:hunter2@"))
        with pytest.raises(StoreUnavailable, match=str(server.port)) as refused:
            store.identify()
        server.kill()
        with waiting_up_to(0), pytest.raises(StoreUnavailable) as down:
            store.identify()
    assert "hunter2" not in "".join([repr(store), *map(str, [refused.value, down.value])])
    assert "hunter2" not in "".join(traceback.format_exception(refused.value))
