"""The store of each app, and which app is meant where nothing says."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

from ..core.errors import ConfigurationError, StoreUnavailable
from ..core.host_api import Host, Storage
from ..core.hosts import default_host, named_host, note_use
from ..core.settings import Settings, settings
from .base import Store, waiting_up_to
from .opening import open_store

DEFAULT_FILE = Path("later.sqlite3")


@dataclass(frozen=True)
class Runtime:
    """One app: its store, and its host if one is known."""

    store: Store
    host: Host | None


class _Choice:
    """The stores that have been chosen under one ``configure``. Hosts with the same storage share one."""

    def __init__(self, now: Settings) -> None:
        self.settings = now
        self.opened: dict[Hashable, Runtime] = {}
        self.by_home: WeakKeyDictionary[Any, Store] = WeakKeyDictionary()
        self.first: Runtime | None = None
        self.configured = None if now.store is None else self.open(Storage(now.store), None)

    def open(self, storage: Storage, host: Host | None) -> Store:
        now = self.settings
        store = open_store(
            storage.target, now.namespace, key_prefix=storage.key_prefix, allow_eviction=now.allow_eviction
        )
        return self.opened.setdefault(_identity(store), Runtime(store, host)).store

    def store_of(self, host: Host) -> Store:
        if host.last_resort and (named := named_host()) and not named.last_resort:
            host = named
        if (store := self.by_home.get(home := host.home)) is None:
            store = self.default().store if host.last_resort else self.open(host.storage(), host)
            self.by_home[home] = store
        if note_use(host) and not (self.first and self.first.host is host):
            self.first = Runtime(store, host)
        return store

    def default(self) -> Runtime:
        if self.first and self.first.host is default_host() and not named_host():
            return self.first
        host = default_host()
        if host is None or host.last_resort:
            return Runtime(self.open(Storage(DEFAULT_FILE), host), host)
        return Runtime(self.store_of(host), host)


_choice: _Choice | None = None


def _chosen() -> _Choice:
    global _choice
    now = settings()
    if _choice is None or _choice.settings is not now:
        _choice = _Choice(now)
    return _choice


def current_store(host: Host | None = None) -> Store:
    """The configured store, else the host's own storage, else a file. Stands until ``configure`` is called."""
    choice = _chosen()
    return choice.configured or (choice.store_of(host) if host else choice.default().store)


def runtime_of(host: Host | None = None) -> Runtime:
    """With no host, that of the default app."""
    return Runtime(current_store(host), host or default_host())


def runtime_with(holds: Callable[[Store], object], what: str) -> Runtime:
    """The app that a bare id or name means: the named one if its store has it, else the only one whose store has."""
    used = [each for each in list(_chosen().opened.values()) if each.host]
    try:
        default = runtime_of()
    except ConfigurationError:  # the default app has no store, so another must be meant
        if not used:
            raise
        default = used[0]
    others = [other for other in used if other.store is not default.store]
    found: list[Runtime] = []
    unreachable: list[Runtime] = []
    for runtime in (default, *others) if others else ():
        try:
            with waiting_up_to(0):
                found += [runtime] if holds(runtime.store) else []
        except StoreUnavailable:
            unreachable.append(runtime)
        except ConfigurationError:  # such as the store of a test's app, which went with it
            continue
        if runtime is default and (found or unreachable) and named_host():
            return default
    if len(found) > 1:
        raise ConfigurationError(
            f"{what} is in the stores of several apps, {' and '.join(each.store.location for each in found)}: "
            "say which is meant, in `with later_celery.using(app):` or `with later_rq.using(queue):`"
        )
    return next(iter(found or unreachable), default)


def same_store(one: Store, other: Store) -> bool:
    return one is other or _identity(one) == _identity(other)


def serves(host: Host, other: Host) -> bool:
    """Whether the workers of ``host`` run the jobs that are sent through ``other``."""
    return host is other or (uses(other, current_store(host)) and host.broker == other.broker)


def uses(host: Host, store: Store) -> bool:
    try:
        return same_store(current_store(host), store)
    except ConfigurationError:  # it has none
        return False


def _identity(store: Any) -> Hashable:
    """An address does not tell apart two clusters, two sets of sentinels or two servers of fakeredis."""
    if store.kind != "redis":
        return str(store.location)
    if (pool := getattr(store.given, "connection_pool", None)) is None:
        return store.prefix, id(store.given)
    sentinels = getattr(getattr(pool, "sentinel_manager", None), "sentinels", ())
    peers = [each.connection_pool.connection_kwargs for each in sentinels]
    watchers = frozenset((peer.get("host"), peer.get("port")) for peer in peers)
    return store.prefix, store.address, watchers, id(pool.connection_kwargs.get("server"))
