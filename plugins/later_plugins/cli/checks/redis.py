"""Checks of a Redis server and of the store in it."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any

from redis.exceptions import ResponseError

from ...core.errors import StoreUnavailable
from ...core.settings import settings
from ...storage.redis import FORMAT, RedisStore
from ..survey.redis import StoreSurvey
from .findings import Finding


def health(store: RedisStore) -> Iterator[Finding]:
    try:
        store.attempt(store.client.ping)
    except StoreUnavailable as error:
        yield Finding.of_error("store", error, "start Redis, or correct the address and the password")
        return
    yield Finding("store", "ok", store.location)
    yield _format(store)
    yield _eviction(store)
    yield _persistence(store)


def integrity(store: RedisStore) -> Iterator[Finding]:
    yield (found := _format(store))
    if found.level != "ok":
        return
    if lost := list(islice(StoreSurvey(store).without_records(), 5)):
        fix = "something deleted or evicted the store's keys: restore Redis from a backup, or send those jobs again"
        yield Finding("integrity", "fault", f"jobs have lost their records, among them {', '.join(lost)}", fix)
    else:
        yield Finding("integrity", "ok", "every job in the indexes has its record")


def _format(store: RedisStore) -> Finding:
    stored = store.attempt(lambda: store.client.hget(store.prefix + "meta", "format"))
    if stored is None:
        fix = "if it should be in use, check the database's number, the namespace and any key prefix"
        return Finding("format", "warning", "nothing has used this store yet", fix)
    if int(stored) > FORMAT:
        message = f"format {int(stored)}, and this version reads up to format {FORMAT}"
        return Finding("format", "fault", message, "upgrade later-plugins")
    return Finding("format", "ok", f"format {int(stored)}")


def _eviction(store: RedisStore) -> Finding:
    policy = _ask(store, lambda: store.client.info("memory", **store.home)).get("maxmemory_policy")
    if policy is None:
        return Finding("eviction", "skipped", "the server does not tell its maxmemory-policy")
    if not policy.startswith("allkeys"):
        return Finding("eviction", "ok", f"maxmemory-policy {policy}")
    message = f"maxmemory-policy {policy} may evict unfinished jobs"
    fix = "set `maxmemory-policy noeviction` in the server's configuration"
    return Finding("eviction", "warning" if settings().allow_eviction else "fault", message, fix)


def _persistence(store: RedisStore) -> Finding:
    info = _ask(store, lambda: store.client.info("persistence", **store.home))
    if "aof_enabled" not in info:
        return Finding("persistence", "skipped", "the server does not tell whether it saves")
    if info.get("aof_last_write_status" if info["aof_enabled"] else "rdb_last_bgsave_status") == "err":
        return Finding("persistence", "fault", "the last write to disk failed", "see the server's log and its disk")
    if info["aof_enabled"]:
        return Finding("persistence", "ok", "the append-only file is on")
    saves = _ask(store, lambda: store.client.config_get("save", **store.home)).get("save")
    message = "a restart loses every job" if saves == "" else "a crash loses whatever came after the last snapshot"
    return Finding("persistence", "warning", message, "set `appendonly yes` in the server's configuration")


def _ask(store: RedisStore, command: Callable[[], dict[str, Any]]) -> dict[str, Any]:
    """Hosted servers may withhold INFO and CONFIG."""
    try:
        return store.attempt(command)
    except ResponseError:
        return {}
