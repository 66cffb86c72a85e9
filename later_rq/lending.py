"""Connections that a forking worker keeps open for its work horses, which have them one after another.

Connecting takes five round trips, and more of a horse's time than all else that a short job does.
"""

from __future__ import annotations

import mmap
import os
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

import redis

from . import internals


class _Loan:
    """The worker sends nothing on it, and connects afresh unless the last horse gave it back between commands."""

    def __init__(self, pool: Any) -> None:
        self._pool = pool
        self.connection = pool.connection_class(**pool.connection_kwargs)
        self._given_back = mmap.mmap(-1, 1)  # which a horse shares

    def offer(self) -> None:
        given_back, self._given_back[0] = self._given_back[0], False
        with suppress(redis.RedisError, OSError):
            if given_back and not self.connection.can_read():  # it is readable once either end has closed it
                return
        self.connection.disconnect()
        with suppress(redis.RedisError, OSError):  # the horse tries again, and reports it
            self.connection.connect()

    def borrow(self) -> None:
        horse = self.connection.pid = os.getpid()

        def make_connection() -> Any:
            del self._pool.make_connection
            return self.connection if os.getpid() == horse else self._pool.make_connection()

        self._pool.make_connection = make_connection

    def give_back(self) -> None:
        if os.getpid() == self.connection.pid:
            unused = vars(self._pool).pop("make_connection", None)
            self._given_back[0] = bool(unused) or internals.withdraw_connection(self._pool, self.connection)


class Lender:
    def __init__(self) -> None:
        self._loans: dict[Any, _Loan] = {}

    def offer(self, clients: Iterable[Any]) -> None:
        """In the worker, just before it forks: one connection for each client, and none for any other."""
        pools = {pool for client in clients if _can_lend(pool := getattr(client, "connection_pool", None))}
        for pool in self._loans.keys() - pools:
            self._loans.pop(pool).connection.disconnect()
        for pool in pools:
            if pool not in self._loans:
                self._loans[pool] = _Loan(pool)
            self._loans[pool].offer()

    def borrow(self) -> None:
        """In the horse, before it sends anything."""
        for loan in self._loans.values():
            loan.borrow()

    def give_back(self) -> None:
        for loan in self._loans.values():
            loan.give_back()

    def close(self) -> None:
        self.offer(())


def _can_lend(pool: Any) -> bool:
    """TLS, a cache and subclasses keep state in the process, which the next horse would not have."""
    return (
        type(pool) is redis.ConnectionPool
        and pool.connection_class in (redis.Connection, redis.UnixDomainSocketConnection)
        and getattr(pool, "cache", None) is None
    )
