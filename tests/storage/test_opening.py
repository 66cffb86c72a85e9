import traceback

import pytest
import redis
import redis.asyncio
import valkey

from later_plugins.core.errors import ConfigurationError
from later_plugins.core.settings import configure
from later_plugins.storage.current import current_store
from later_plugins.storage.opening import open_store


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    "form", ["sqlite:///a b.db", " SQLite:///a%20b.db\n", "later+sqlite:///a b.db", "sqlite:///{}/a b.db"]
)
def test_sqlite_urls_name_one_file(tmp_path, form):
    assert open_store(form.format(tmp_path)).path == tmp_path / "a b.db"


def test_another_namespace_is_a_sibling_file(tmp_path):
    assert open_store(tmp_path / "jobs.db", "../shop").path == tmp_path / "jobs...%2Fshop.db"


def test_a_url_a_client_and_a_pool_reach_one_store(redis_url):
    targets = [f" {redis_url.replace('redis', 'REDIS')} ", redis.Redis.from_url(redis_url, decode_responses=True)]
    stores = [open_store(target) for target in [*targets, redis.ConnectionPool.from_url(redis_url)]]
    assert len({(store.id, store.location) for store in stores}) == 1
    assert open_store(redis_url, "other").id != stores[0].id


@pytest.mark.parametrize(
    ("target", "cause"),
    [
        ("sqlite://jobs.db", "names no file"),
        ("sqlite:///:memory:", "names no file"),
        ("sqlite:///jobs.db?timeout=5", "takes no options"),
        ("jobs.db", "is not a store"),
        ("redis://localhost/one", "not a valid Redis URL"),
        (6379, "not int"),
        (valkey.Valkey(), r"a valkey.client.Valkey cannot be the store: give the server's redis:// URL"),
        (valkey.ConnectionPool(), "a valkey.connection.ConnectionPool cannot"),
        (redis.asyncio.Redis(), "synchronous client"),
    ],
)
def test_what_is_not_a_store_is_refused(target, cause):
    with pytest.raises(ConfigurationError, match=cause):
        open_store(target)


@pytest.mark.parametrize("password", ["ZZ/ZZ", "77/ZZ", "77#ZZ", "77?ZZ", "ZZ?a=ZZ", "ZZ[ZZ"])
@pytest.mark.parametrize("scheme", ["redis", "amqp"])
def test_a_url_broken_by_its_password_is_refused_without_showing_it(scheme, password):
    with pytest.raises(ConfigurationError) as caught:
        open_store(f"{scheme}://user:{password}@localhost")
    shown = "".join(traceback.format_exception(caught.value.with_traceback(None)))
    assert "ZZ" not in shown
    assert "77" not in shown


def test_the_current_store_stands_until_configure_is_called(tmp_path):
    configure(store=tmp_path / "one.db")
    assert current_store() is current_store()
    configure(store=tmp_path / "two.db")
    assert current_store().path.name == "two.db"
