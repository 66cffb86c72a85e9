"""RQ's blocking wait for a job, which another thread can end."""

from __future__ import annotations

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from redis.exceptions import RedisError, ResponseError

from later_plugins.storage.forks import forks

_TRIES = 50
_BETWEEN_TRIES = 0.002


class BlockingWait:
    """Redis ends the wait as if it had timed out, so no job is lost. Where that is not allowed, it does time out."""

    def __init__(self, connection: Any) -> None:
        self._connection = connection
        self._client: Any = None
        self._waiting: object = None

    @contextmanager
    def client(self) -> Iterator[Any]:
        """The one to wait on."""
        self._client = self._client or self._connection.client()
        with suppress(ResponseError):
            self._waiting = [self._client.client_id()]  # afresh, since it may have reconnected
        try:
            yield self._client
        finally:
            self._waiting = None

    def end(self) -> None:
        waiting = self._waiting
        with suppress(RedisError):
            for _ in range(_TRIES):  # its command may not have reached Redis yet
                if not isinstance(waiting, list) or waiting is not self._waiting:
                    return
                with forks.held_off():
                    if self._connection.client_unblock(waiting[0]):
                        return
                time.sleep(_BETWEEN_TRIES)

    def close(self) -> None:
        client, self._client = self._client, None
        if client:
            client.close()
