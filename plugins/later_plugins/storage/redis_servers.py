"""The store's own connections to wherever the user's client points.

The user's client may wait for ever, or repeat a step that must not be repeated. So we take only its address and
credentials, and the timeouts and retries are the store's.
"""

from __future__ import annotations

import copy
import re
from collections.abc import Sequence
from typing import Any, cast

import redis

from .base import retry_timeout

TIMEOUT = 5.0
SHORT_TIMEOUT = 2.0
"""For how many seconds a silent server is heard out, and the same for a caller who cannot wait that long."""

_NOT_LENT = re.compile(r"retry.*|orig_.*|.*_handler|himport_registry|event_dispatcher|connection_pool")
"""The options that bring retries, or tie a connection to the pool that it came from."""
_MOVED = re.compile(r"(?:MOVED )?\d+ (\S+):(\d+)")


def timeout() -> float:
    return TIMEOUT if retry_timeout.get() >= TIMEOUT - 0.5 else SHORT_TIMEOUT


class Servers:
    """Clients for the one server that holds a key, among a failover list's or a cluster's."""

    def __init__(self, given: Sequence[Any], key: str) -> None:
        self._given = given
        self._cluster = cast(Any, given[0] if isinstance(given[0], redis.RedisCluster) else None)
        self._model: Any = given[0]
        self._where: dict[str, Any] = {}
        self.moves = 0
        """How often the connections have been given up."""
        self._turn = 0
        if self._cluster:
            node = self._cluster.get_node_from_key(key)
            self._model = self._cluster.get_redis_connection(node)
            # The cluster's own greeting may let a replica answer.
            self._where = {"redis_connect_func": self._cluster.user_on_connect_func}
        self._clients = {each: _borrow(self._model, each, self._where) for each in (TIMEOUT, SHORT_TIMEOUT)}

    @property
    def client(self) -> Any:
        return self._clients[timeout()]

    def move_on(self, error: BaseException, moves: int) -> bool:
        """Connect afresh after an outage, since the address may lead to a new primary by now, or to the next server.

        ``moves`` is what the caller saw before its command, so that threads which fail together move only once.
        Returns whether the server ran nothing and named the one to ask.
        """
        moved = _MOVED.fullmatch(str(error)) if self._cluster and not _is_ask(error) else None
        if moves == self.moves:
            self.moves += 1
            if moved:
                host, port = self._cluster.nodes_manager.remap_host_port(moved[1], int(moved[2]))
                self._where |= {"host": host, "port": port}
            else:
                self._take_next()
            for seconds, client in self._clients.items():
                stale, client.connection_pool = client.connection_pool, _pool(self._model, seconds, self._where)
                _close_idle(stale)
        return moved is not None

    def close(self) -> None:
        for client in self._clients.values():
            _close_idle(client.connection_pool)

    def _take_next(self) -> None:
        self._turn += 1
        if self._cluster:  # any node that is up says which has the key
            nodes = [*self._cluster.get_nodes(), *self._cluster.nodes_manager.startup_nodes.values()]
            node = nodes[self._turn % len(nodes)]
            self._where |= {"host": node.host, "port": node.port}
        else:
            self._model = self._given[self._turn % len(self._given)]


def _is_ask(error: BaseException) -> bool:
    """While a slot migrates its keys are on two nodes, so a step has to wait."""
    return type(error) is redis.exceptions.AskError


def _borrow(model: Any, seconds: float, where: dict[str, Any]) -> Any:
    client = copy.copy(model)  # a subclass may prefix keys or trace commands
    client.connection, client._single_connection_client, client.auto_close_connection_pool = None, False, False
    client.connection_pool = _pool(model, seconds, where)
    return client


def lent_options(pool: Any) -> dict[str, Any]:
    return {name: value for name, value in pool.connection_kwargs.items() if not _NOT_LENT.fullmatch(name)}


def _pool(model: Any, seconds: float, where: dict[str, Any]) -> Any:
    theirs = model.connection_pool
    options = lent_options(theirs)
    options |= {"connection_class": theirs.connection_class, "socket_timeout": seconds, **where}
    if "path" not in options:
        options["socket_connect_timeout"] = seconds
    if isinstance(theirs, redis.BlockingConnectionPool):
        return cast(Any, redis.BlockingConnectionPool)(theirs.max_connections, seconds, **options)
    options["max_connections"] = 2**31  # a bound that raises would turn a crowd of threads into an outage
    if not isinstance(theirs, redis.SentinelConnectionPool):
        return redis.ConnectionPool(**options)
    manager = copy.copy(theirs.sentinel_manager)
    manager.sentinels = [_borrow(one, seconds / len(manager.sentinels), {}) for one in manager.sentinels]
    kind: Any = type(theirs)
    return kind(theirs.service_name, manager, is_master=theirs.is_master, **options)


def _close_idle(pool: Any) -> None:
    # A blocking pool can only close all of its connections, and other threads may be using some.
    if not isinstance(pool, redis.BlockingConnectionPool):
        pool.disconnect(inuse_connections=False)
