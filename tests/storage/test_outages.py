"""Whatever Redis refuses, and wherever the store's client came from."""

import inspect
import os
import shutil
import signal
import socket
import threading
from contextlib import closing, contextmanager, suppress
from tempfile import TemporaryDirectory

import kombu
import pytest
import redis
from celery import Celery
from redis.backoff import NoBackoff
from redis.retry import Retry

from later_celery.store_discovery import storage_of
from later_plugins.core.errors import StoreUnavailable
from later_plugins.storage import redis_servers
from later_plugins.storage.base import waiting_up_to
from later_plugins.storage.opening import open_store
from later_plugins.storage.redis_errors import is_outage
from tests.cli.running import as_json
from tests.support.proxy import Proxy
from tests.support.servers import RedisServer, free_port
from tests.support.waiting import wait_until
from tests.topologies.servers import ask


@pytest.fixture
def server(tmp_path):
    with RedisServer(tmp_path / "redis") as server:
        yield server


@contextmanager
def configured(server, name, value, normal):
    ask(server, "CONFIG", "SET", name, value)
    yield
    ask(server, "CONFIG", "SET", name, normal)


def full(server):
    return configured(server, "maxmemory", 1, 0)


def without_replicas(server):
    return configured(server, "min-replicas-to-write", 1, 0)


@contextmanager
def without_a_disk(server):
    with configured(server, "save", "3600 1", ""):
        shutil.rmtree(server.folder)
        ask(server, "BGSAVE")
        wait_until(lambda: ask(server, "INFO")["rdb_last_bgsave_status"] == "err")
        yield


@contextmanager
def demoted(server):
    with socket.create_server(("127.0.0.1", free_port())) as mute:
        ask(server, "REPLICAOF", *mute.getsockname())
        yield
    ask(server, "REPLICAOF", "NO", "ONE")


@contextmanager
def cut_off(server):
    with configured(server, "replica-serve-stale-data", "no", "yes"), demoted(server):
        yield


@contextmanager
def busy(server):
    def spin():
        with suppress(redis.ResponseError):
            ask(server, "EVAL", "while true do end", 0)

    def is_busy():
        try:
            return not ask(server, "PING")
        except redis.ResponseError:
            return True

    ask(server, "CONFIG", "SET", "lua-time-limit", 1)
    (thread := threading.Thread(target=spin)).start()
    wait_until(is_busy)
    yield
    ask(server, "SCRIPT", "KILL")
    thread.join()


@contextmanager
def forbidden(server):
    ask(server, "ACL", "SETUSER", "default", "-@write")
    yield
    ask(server, "ACL", "SETUSER", "default", "+@all")


@pytest.mark.parametrize("refusing", [full, without_replicas, without_a_disk, demoted, cut_off, busy, forbidden])
def test_every_refusal_is_an_outage_and_leaves_no_trace(server, write, refusing):
    store, client = open_store(server.url()), redis.Redis.from_url(server.url(), protocol=2)
    assert store.run(write) == 1
    with refusing(server):
        with waiting_up_to(0), pytest.raises(StoreUnavailable):
            store.run(write)
        for command in (
            lambda: client.set("a", 1),
            lambda: client.pipeline().set("a", 1).execute(),
            lambda: client.pipeline(transaction=False).set("a", 1).execute(),
            lambda: client.eval("redis.call('SET', 'a', 1)", 0),
        ):
            with pytest.raises(redis.RedisError) as refused:
                command()
            assert is_outage(refused.value)
    assert store.run(write) == 2


@pytest.mark.parametrize("code", ["OOM command not allowed", "READONLY You can't write", "MISCONF Redis is"])
def test_a_refusal_that_redis_6_wraps_is_an_outage(code):
    wrapped = f"Error running script (call to f_00): @user_script:7: @user_script: 7: -{code}"
    assert is_outage(redis.ResponseError(wrapped))


def test_a_mistake_is_no_outage(redis_url, lua):
    store = open_store(redis_url)
    for body in ("call('GET', meta)", "error('not BUSY at all')", "return redis.pcall('NO_SUCH').err .. nil"):
        with pytest.raises(redis.ResponseError) as raised:
            store.run(lua(body))
        assert not is_outage(raised.value)
    assert not is_outage(redis.ResponseError("BUSYGROUP Consumer Group name already exists"))


@pytest.mark.parametrize("refusing", [full, without_replicas, without_a_disk, demoted])
def test_reading_goes_on_and_doctor_names_the_refusal(server, lua, refusing):
    known = open_store(server.url()).id
    with refusing(server), waiting_up_to(0):
        assert open_store(server.url()).run(lua("-- Full Redis: reads\nreturn {call('HGET', meta, 'id')}")) == [known]
        found = {one["check"]: one["level"] for one in as_json("doctor", "--url", server.url(), exit_code=1)}
    assert (found["store"], found["writes"]) == ("ok", "fault")


def test_after_a_failover_behind_one_address_steps_and_listeners_reach_the_new_primary(server, redis_server, write):
    with Proxy(server) as address:
        store = open_store(address.fresh_url(), "failover")
        with closing(store.listen("topic")) as listener:
            store.identify()
            address.lead_to(redis_server)
            with demoted(server):
                assert store.run(write) == 1
            wait_until(lambda: not listener.wait(0.01))
            store.notify("topic")
            assert listener.wait(30)
    assert ask(redis_server, "DEL", "{failover}:count", "{failover}:meta") == 2


def test_a_brokers_failover_list_is_followed_past_the_dead_and_the_demoted(server, redis_url, write):
    with RedisServer() as dead:
        app = Celery(broker=f"{dead.url()};{server.url()};{redis_url}", set_as_current=False)
        dead.kill()
        with demoted(server):
            assert open_store(storage_of(app).target).run(write) == 1
    assert open_store(redis_url).run(write) == 2


class Credentials(redis.CredentialProvider):
    def get_credentials(self):
        return "iam", "token"


PROVIDED = ["redis+socket://{folder}/socket"]
if "credential_provider" in inspect.signature(kombu.Connection).parameters:  # kombu 5.5 refuses it in this URL
    PROVIDED.append("redis://127.0.0.1:{port}/0")


@pytest.mark.parametrize("path", PROVIDED)
def test_a_brokers_credential_provider_is_used(path):
    users = ("--user", "default", "off", "--user", "iam", "on", ">token", "~*", "+@all")
    with TemporaryDirectory() as folder, RedisServer(folder, *users, "--unixsocket", f"{folder}/socket") as server:
        url = path.format(port=server.port, folder=server.folder)
        app = Celery(broker=f"{url}?credential_provider={__name__}.Credentials", set_as_current=False)
        assert open_store(storage_of(app).target).client.acl_whoami() == "iam"


STUBBORN = {"socket_timeout": None, "retry": Retry(NoBackoff(), 1_000), "retry_on_error": [redis.ConnectionError]}
CLIENTS = {
    "url": lambda port: f"redis://127.0.0.1:{port}/0?socket_timeout=3600&retry_on_timeout=1",
    "client": lambda port: redis.Redis("127.0.0.1", port, **STUBBORN),
    "pool": lambda port: redis.BlockingConnectionPool(host="127.0.0.1", port=port, **STUBBORN),
    "broker": lambda port: storage_of(Celery(broker=f"redis://127.0.0.1:{port}/0", set_as_current=False)).target,
}


@contextmanager
def frozen(*servers):
    for server in servers:
        os.kill(server.process.pid, signal.SIGSTOP)
    try:
        yield
    finally:
        for server in servers:
            os.kill(server.process.pid, signal.SIGCONT)


@pytest.fixture
def hasty(monkeypatch):
    """A caller with no timeout gives up at once, and one who used another timeout would outlast the test."""
    monkeypatch.setattr(redis_servers, "SHORT_TIMEOUT", 0.2)
    monkeypatch.setattr(redis_servers, "TIMEOUT", 3_600)


def gives_up(store, script):
    with waiting_up_to(0):
        for step in (lambda: store.run(script), lambda: store.listen("topic"), store.now):
            with pytest.raises(StoreUnavailable):
                step()


@pytest.mark.parametrize("kind", CLIENTS)
def test_a_silent_server_is_given_up_on(hasty, server, write, kind):
    store = open_store(CLIENTS[kind](server.port))
    known = store.id
    with frozen(server):
        gives_up(store, write)
    assert store.identify() == known


def test_a_silent_cluster_is_given_up_on(hasty, cluster, write):
    with cluster.client(socket_timeout=None) as client:
        store = open_store(client, "silent")
        known = store.id
        with frozen(*cluster.nodes):
            gives_up(store, write)
        assert store.identify() == known


def test_silent_sentinels_are_given_up_on(hasty, server, write):
    client = redis.Sentinel([("127.0.0.1", server.port)], sentinel_kwargs=STUBBORN).master_for("jobs")
    with frozen(server):
        gives_up(open_store(client), write)


def test_a_namespace_is_followed_to_another_node_of_a_cluster(cluster, write):
    cluster.flush()
    with cluster.client() as client:
        store, slot, old = open_store(client), client.keyslot("{later}"), cluster.owner("{later}")
        new = next(node for node in cluster.nodes if node is not old)

        def give_to(owner):
            cluster.flush()
            for node in (owner, *cluster.nodes):
                ask(node, "CLUSTER", "SETSLOT", slot, "NODE", ask(owner, "CLUSTER", "MYID"))
            ask(owner, "CLUSTER", "BUMPEPOCH")

        give_to(new)
        try:
            with waiting_up_to(0):
                assert store.run(write) == 1
            assert ask(new, "GET", "{later}:count") == "1"
        finally:
            give_to(old)


@pytest.mark.parametrize("kind", CLIENTS)
def test_a_clients_own_retries_repeat_no_step(server, write, kind):
    with Proxy(server) as proxy:
        store = open_store(CLIENTS[kind](proxy.port))
        assert store.run(write) == 1
        proxy.lose_replies(lambda request: b"EVALSHA" in request and not proxy.lost)
        with waiting_up_to(0), pytest.raises(StoreUnavailable):
            store.run(write)
        assert store.run(write) == 3


def test_the_users_client_is_left_as_it_was(redis_url):
    client = redis.Redis.from_url(redis_url, socket_timeout=77, single_connection_client=True)
    own = client.client_id()
    with closing(open_store(client)) as store:
        assert store.client.client_id() != own
    assert (client.client_id(), client.connection_pool.connection_kwargs["socket_timeout"]) == (own, 77)
