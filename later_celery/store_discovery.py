"""Where an app's broker is, and which of its servers can be our store."""

from __future__ import annotations

import os
import shutil
import tempfile
import weakref
from pathlib import Path
from typing import Any, cast
from urllib.parse import urlencode, urlsplit

from later_plugins.core.errors import ConfigurationError
from later_plugins.core.host_api import Storage
from later_plugins.storage.current import DEFAULT_FILE
from later_plugins.storage.opening import open_store

from .internals import symbol_by_name, url_to_parts

_SQLITE = "later+sqlite://"
_REDIS = ("redis", "rediss", "sentinel")
_folders: weakref.WeakKeyDictionary[Any, Path] = weakref.WeakKeyDictionary()


def storage_of(app: Any) -> Storage:
    """The broker if it is Redis or SQLite, else a Redis result backend, else ``REDIS_URL``."""
    if storage := _broker_storage(app):
        return storage
    if str(app.conf.result_backend).startswith(("redis", "sentinel")):
        prefix = (app.conf.result_backend_transport_options or {}).get("global_keyprefix", "")
        return Storage(app.backend.client, prefix)
    if url := os.environ.get("REDIS_URL", "").strip():
        return Storage(url)
    transport = app.connection_for_write().transport_cls
    if app.conf.task_always_eager or transport == "filesystem":
        return Storage(DEFAULT_FILE)
    if transport == "memory":
        return Storage(_passing_file(app))
    raise ConfigurationError(
        f"the Celery app {app.main!r} has no Redis beside its {transport} broker, and limits need a store that all "
        'workers share: add later_celery.configure(store="redis://localhost:6379/0"), or set LATER_URL'
    )


def broker_of(app: Any) -> tuple[str, str]:
    """The broker's address and its key prefix. ``broker_name`` removes any secrets that are left in it."""
    if storage := _broker_storage(app):
        return open_store(storage.target).address, storage.key_prefix
    connection = app.connection_for_write()
    # Each of a list of failover brokers stands for the same one.
    first = min(_alternatives(connection), key=lambda one: (one.hostname or "", one.port or 0))
    first.hostname = first.hostname or "localhost"  # or kombu logs a warning
    info = first.info()
    host = "localhost" if info["hostname"] in ("127.0.0.1", None) else info["hostname"].lower()
    address = f"{first.transport.driver_type}://{host}:{info['port']}/{(info['virtual_host'] or '').strip('/')}"
    options = connection.transport_options
    region = _sqs_region(options) if first.transport.driver_type == "sqs" else None
    scope = {"region": region, "prefix": options.get("queue_name_prefix")}
    query = urlencode({name: value for name, value in scope.items() if value})
    return f"{address}?{query}" if query else address, ""


def _passing_file(app: Any) -> Path:
    """A store that goes with its app, since a broker in memory leaves nothing to the next run either."""
    if app not in _folders:
        folder, maker = Path(tempfile.mkdtemp(prefix="later-")), os.getpid()

        def remove() -> None:
            if os.getpid() == maker:
                shutil.rmtree(folder, ignore_errors=True)

        _folders[app] = folder
        weakref.finalize(app, remove)
    return _folders[app] / DEFAULT_FILE


def _sqs_region(options: dict[str, Any]) -> str:
    """As kombu chooses it, except that queues which are given by their URLs are wherever those say."""
    if queues := options.get("predefined_queues"):
        return min(str(urlsplit(queue["url"]).hostname) for queue in queues.values())
    session: Any = symbol_by_name("boto3:Session")
    return str(options.get("region") or session().region_name or "us-east-1")


def _alternatives(connection: Any) -> list[Any]:
    """A connection for each URL of a failover list, of which ``connection`` has the first."""
    return [connection, *(type(connection)(url, ssl=connection.ssl) for url in connection.alt[1:])]


def _broker_storage(app: Any) -> Storage | None:
    url = app.conf.broker_write_url or app.conf.broker_url
    if isinstance(url, str) and url.startswith(_SQLITE):
        return Storage(url)
    connection = app.connection_for_write()
    if connection.transport_cls not in _REDIS:
        return None
    # The URLs of sentinels are not alternatives: they lead to one server together.
    servers = [connection] if connection.transport_cls == "sentinel" else _alternatives(connection)
    provider = getattr(connection, "credential_provider", None)
    clients = tuple(_redis_client(one, provider) for one in servers if one.transport_cls in _REDIS)
    return Storage(clients, connection.transport_options.get("global_keyprefix", ""))


def _redis_client(connection: Any, provider: Any) -> Any:
    """A plain client for a broker. kombu's own connects at once, and prefixes only the commands that it uses."""
    import redis

    options: dict[str, Any] = {"username": connection.userid, "password": connection.password}
    options["db"] = int(str(connection.virtual_host or "").strip("/") or 0)
    provider = getattr(connection, "credential_provider", None) or provider
    host = connection.hostname or "localhost"
    if host.startswith("socket://"):
        *_, options["username"], options["password"], path, query = url_to_parts(host)
        options |= {"db": int(query.get("virtual_host", 0)), "unix_socket_path": f"/{path}"}
        provider = query.get("credential_provider") or provider
    if provider:
        provider = symbol_by_name(provider)() if isinstance(provider, str) else provider
        options |= {"credential_provider": provider, "username": None, "password": None}
    if connection.ssl or connection.transport_cls == "rediss":
        options |= {"ssl": True, **(connection.ssl if isinstance(connection.ssl, dict) else {})}
    if connection.transport_cls != "sentinel":
        return redis.Redis(host, connection.port or 6379, **options)
    given, sentinel = connection.transport_options, cast(Any, redis.Sentinel)
    members = [(one.hostname, one.port or 26379) for one in _alternatives(connection)]
    watchers = sentinel(members, given.get("min_other_sentinels", 0), given.get("sentinel_kwargs"), **options)
    return watchers.master_for(given["master_name"])
