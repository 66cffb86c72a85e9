"""Where an app's broker is, and which of its servers can be our store."""

from __future__ import annotations

import os
from typing import Any

from kombu.utils.url import url_to_parts

from later_plugins.core.errors import ConfigurationError
from later_plugins.core.hosts import Storage
from later_plugins.storage.current import DEFAULT_FILE
from later_plugins.storage.opening import open_store

_SQLITE = "later+sqlite://"
_TIMEOUTS = {"socket_timeout": 5, "socket_connect_timeout": 5}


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
    if app.conf.task_always_eager or transport in ("memory", "filesystem"):
        return Storage(DEFAULT_FILE)
    raise ConfigurationError(
        f"the Celery app {app.main!r} has no Redis beside its {transport} broker, and limits need a store that all "
        'workers share: add later_celery.configure(store="redis://localhost:6379/0"), or set LATER_URL'
    )


def broker_of(app: Any) -> tuple[str, str]:
    """The broker's address without credentials, and its key prefix."""
    if storage := _broker_storage(app):
        return open_store(storage.target).address, storage.key_prefix
    connection = app.connection_for_write()
    # Each of a list of failover brokers stands for the same one.
    first = min(
        [connection, *map(connection.__class__, connection.alt)], key=lambda one: (one.hostname or "", one.port or 0)
    )
    info = first.info()
    host = "localhost" if info["hostname"] in ("127.0.0.1", None) else info["hostname"].lower()
    return f"{first.transport.driver_type}://{host}:{info['port']}/{(info['virtual_host'] or '').strip('/')}", ""


def _broker_storage(app: Any) -> Storage | None:
    url = app.conf.broker_write_url or app.conf.broker_url
    if isinstance(url, str) and url.startswith(_SQLITE):
        return Storage(url)
    connection = app.connection_for_write()
    if connection.transport_cls not in ("redis", "rediss", "sentinel"):
        return None
    return Storage(_redis_client(connection), connection.transport_options.get("global_keyprefix", ""))


def _redis_client(connection: Any) -> Any:
    """A plain client for a broker. kombu's own connects at once, and prefixes only the commands that it uses."""
    import redis

    options: dict[str, Any] = {"username": connection.userid, "password": connection.password, **_TIMEOUTS}
    options["db"] = int(str(connection.virtual_host or "").strip("/") or 0)
    if provider := getattr(connection, "credential_provider", None):
        options |= {"credential_provider": provider, "username": None, "password": None}
    if connection.ssl or connection.transport_cls == "rediss":
        options |= {"ssl": True, **(connection.ssl if isinstance(connection.ssl, dict) else {})}
    host = connection.hostname or "localhost"
    if connection.transport_cls == "sentinel":
        given = connection.transport_options
        members = [
            (one.hostname, one.port or 26379) for one in [connection, *map(connection.__class__, connection.alt)]
        ]
        sentinel: Any = redis.Sentinel
        return sentinel(
            members, sentinel_kwargs=_TIMEOUTS | (given.get("sentinel_kwargs") or {}), **options
        ).master_for(given["master_name"])
    if host.startswith("socket://"):
        *_, options["username"], options["password"], path, query = url_to_parts(host)
        options["db"] = int(query.get("virtual_host", 0))
        return redis.Redis(unix_socket_path=f"/{path}", **options)
    return redis.Redis(host, connection.port or 6379, **options)
