"""A connection kept for steps, since borrowing one from the client's pool costs as much as the rest of a call."""

from __future__ import annotations

import os
import threading
import time
from typing import Any

import redis

_EARNED_BY = 20
"""A process opens it after so many steps, which one that is forked for a single job never makes."""
_TRUSTED_FOR = 0.05
"""After this many idle seconds the server may have hung up, which is looked for before anything is sent."""


class Line:
    """Serves one thread at a time. The others go through the client."""

    def __init__(self, client: Any) -> None:
        self._client = client
        # A cluster, Sentinel, a bounded pool or a subclass has its own say in where a command goes.
        self._plain = type(client) is redis.Redis and type(client.connection_pool) is redis.ConnectionPool
        self._lock = threading.Lock()
        self._connection: Any = None
        self._used = 0.0
        self._process, self._steps = 0, 0

    def send(self, name: str, *arguments: bytes) -> Any:
        if self._process != (process := os.getpid()):
            self._process, self._steps, self._connection = process, 0, None
        self._steps += 1
        if not (self._plain and self._steps > _EARNED_BY and self._lock.acquire(False)):
            return self._client.execute_command(name, *arguments)
        try:
            connection = self._ready()
            parts = [b"$%d\r\n%b\r\n" % (len(part), part) for part in (name.encode(), *arguments)]
            connection.send_packed_command([b"*%d\r\n%b" % (len(parts), b"".join(parts))], check_health=False)
            reply = connection.read_response()
            self._used = time.monotonic()
            return reply
        except redis.exceptions.NoScriptError:
            raise
        except BaseException:  # its reply may still come, and would be taken for the next command's
            self._hang_up()
            raise
        finally:
            self._lock.release()

    def close(self) -> None:
        if self._lock.acquire(False):  # otherwise it is in use, and closes when it is collected
            self._hang_up()
            self._lock.release()

    def _ready(self) -> Any:
        connection = self._connection
        if connection is None:
            pool = self._client.connection_pool
            connection = self._connection = pool.connection_class(**pool.connection_kwargs)
        elif time.monotonic() - self._used > _TRUSTED_FOR and _is_stale(connection):
            connection.disconnect()
        return connection

    def _hang_up(self) -> None:
        connection, self._connection = self._connection, None
        if connection is not None:
            connection.disconnect()


def _is_stale(connection: Any) -> bool:
    try:
        return bool(connection.can_read())
    except (redis.ConnectionError, redis.TimeoutError, OSError):
        return True
