"""Wake-ups on Redis, by pub/sub where the server allows it."""

from __future__ import annotations

import time
from typing import Any

from redis import exceptions

from .base import Polling, waiting_up_to
from .redis_errors import is_full, is_outage, is_withheld
from .redis_servers import Servers, timeout

_ASK_AGAIN = 10.0
"""Seconds until a listener that was refused its channel asks again."""


class RedisListener:
    def __init__(self, servers: Servers, channel: str) -> None:
        self._servers, self._channel = servers, channel
        self._pubsub: Any = None
        self._polling = Polling()
        self.refusal: str | None = None
        """Why it polls, if it does."""
        self._subscribe()

    def wait(self, timeout: float) -> bool:
        if self.refusal and time.monotonic() < self._asked + _ASK_AGAIN:
            return self._polling.wait(timeout)
        try:
            if self._pubsub is None or self._moves != self._servers.moves:
                with waiting_up_to(0):
                    self._subscribe()
                return True  # a notification may have been missed
            notified = self._pubsub.get_message(timeout=timeout) is not None
            for _ in range(1_000 if notified else 0):
                if self._pubsub.get_message(timeout=0) is None:
                    break
        except Exception as error:
            if not is_outage(error):
                raise
            self.close()
            time.sleep(min(timeout, 0.1))
            return True  # the caller's next step reports the outage
        return notified

    def close(self) -> None:
        pubsub, self._pubsub = self._pubsub, None
        if pubsub is not None:
            pubsub.close()

    def _subscribe(self) -> None:
        self.close()
        self._moves, self._asked, self.refusal = self._servers.moves, time.monotonic(), None
        self._pubsub = self._servers.client.pubsub()
        try:
            self._pubsub.subscribe(self._channel)
            if self._pubsub.get_message(timeout=timeout()) is None:  # once confirmed, it misses no notification
                raise exceptions.TimeoutError("the server did not confirm a subscription")
        except BaseException as error:
            self.close()
            if not (is_withheld(error) or is_full(error)):  # Redis 8 takes no subscriber while it is full
                raise
            self.refusal = str(error)
