"""A store in a form that a fresh process can open."""

from __future__ import annotations

import pickle
from collections.abc import Callable
from functools import partial
from typing import Any

from ..core.settings import settings
from .base import Store
from .opening import open_store


def pack(store: Any) -> bytes:
    """It holds the store's credentials. Raises if one of its client's options cannot be pickled."""
    if store.kind == "sqlite":
        return pickle.dumps(partial(open_store, store.path))
    key_prefix = store.prefix.rpartition("{")[0]
    return pickle.dumps(partial(_open_redis, _maker(store.client), settings().namespace, key_prefix, store.known_id))


def unpack(packed: bytes) -> Store:
    store: Store = pickle.loads(packed)()
    return store


def _maker(client: Any) -> Callable[[], Any]:
    from .redis_servers import lent_options

    pool = client.connection_pool
    # The client marks an option that was not given with a bare object, which would be another one over there.
    options = {name: value for name, value in lent_options(pool).items() if type(value) is not object}
    options["connection_class"] = pool.connection_class
    if manager := getattr(pool, "sentinel_manager", None):
        return partial(_sentinel_client, pool.service_name, [_maker(each) for each in manager.sentinels], options)
    return partial(_client, options)


def _client(options: dict[str, Any]) -> Any:
    import redis

    return redis.Redis(connection_pool=redis.ConnectionPool(**options))


def _sentinel_client(service: str, sentinels: list[Callable[[], Any]], options: dict[str, Any]) -> Any:
    import redis

    module: Any = redis
    manager = module.Sentinel([])
    manager.sentinels = [make() for make in sentinels]
    return redis.Redis(connection_pool=module.SentinelConnectionPool(service, manager, **options))


def _open_redis(make: Callable[[], Any], namespace: str, key_prefix: str, known_id: str | None) -> Store:
    store = open_store(make(), namespace, key_prefix=key_prefix, allow_eviction=True)
    store._id = known_id  # so that it gives a wiped Redis the id that the worker would
    return store
