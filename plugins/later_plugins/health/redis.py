"""Checks of a Redis server and of the store in it."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import closing

from ..core.errors import StoreUnavailable
from ..core.settings import settings
from ..storage.redis import FORMAT, RedisStore
from ..storage.redis_errors import is_full
from ..storage.scripts import PROBE
from .finding import Finding


def health(store: RedisStore) -> Iterator[Finding]:
    try:
        stored = _format(store)
    except StoreUnavailable as error:
        yield Finding("store", "fault", str(error), "start Redis, or correct the address, the password and the ACL")
        return
    yield Finding("store", "ok", store.location)
    yield stored
    yield (eviction := _eviction(store))
    yield _persistence(store)
    if stored.level == "ok" and eviction.level != "fault":
        yield _writes(store)
    yield _wake_ups(store)


def integrity(store: RedisStore) -> Iterator[Finding]:
    yield _format(store)


def _format(store: RedisStore) -> Finding:
    stored = store.attempt(lambda: store.client.hget(store.prefix + "meta", "format"))
    if stored is None:
        fix = "if it should be in use, check the database's number, the namespace and any key prefix"
        return Finding("format", "warning", "nothing has used this store yet", fix)
    if int(stored) > FORMAT:
        message = f"format {int(stored)}, and this version reads up to format {FORMAT}"
        return Finding("format", "fault", message, "upgrade later-plugins")
    if int(stored) < FORMAT:
        fix = f"stop the old workers: the next worker or command then upgrades it to format {FORMAT}"
        return Finding("format", "warning", f"the older format {int(stored)}", fix)
    return Finding("format", "ok", f"format {int(stored)}")


def _eviction(store: RedisStore) -> Finding:
    policy = (store.ask("INFO", "memory") or {}).get("maxmemory_policy")
    if policy is None:
        return Finding("eviction", "skipped", "the server does not tell its maxmemory-policy")
    if not policy.startswith("allkeys"):
        return Finding("eviction", "ok", f"maxmemory-policy {policy}")
    message = f"maxmemory-policy {policy} may evict unfinished jobs"
    fix = "set `maxmemory-policy noeviction` in the server's configuration"
    return Finding("eviction", "warning" if settings().allow_eviction else "fault", message, fix)


def _persistence(store: RedisStore) -> Finding:
    info = store.ask("INFO", "persistence") or {}
    if "aof_enabled" not in info:
        return Finding("persistence", "skipped", "the server does not tell whether it saves")
    if info.get("aof_last_write_status" if info["aof_enabled"] else "rdb_last_bgsave_status") == "err":
        return Finding("persistence", "fault", "the last write to disk failed", "see the server's log and its disk")
    if info["aof_enabled"]:
        return Finding("persistence", "ok", "the append-only file is on")
    saves = (store.ask("CONFIG GET", "save") or {}).get("save")
    message = "a restart loses every job" if saves == "" else "a crash loses whatever came after the last snapshot"
    return Finding("persistence", "warning", message, "set `appendonly yes` in the server's configuration")


def _writes(store: RedisStore) -> Finding:
    try:
        store.run(PROBE)
    except StoreUnavailable as error:
        if is_full(error.__cause__ or error):
            fix = "raise maxmemory; or, if a worker can still run, cancel jobs or wait for records to expire"
            return Finding("writes", "fault", "Redis has reached its maxmemory, and takes nothing new", fix)
        return Finding("writes", "fault", str(error), "mend what the server names; workers then carry on by themselves")
    return Finding("writes", "ok", "the server takes writes")


def _wake_ups(store: RedisStore) -> Finding:
    with closing(store.listen("doctor")) as listener:
        refusal = listener.refusal
    if not refusal and store.ask("PUBLISH", f"{store.prefix}ring:doctor", "") is not None:
        return Finding("wake-ups", "ok", "by pub/sub")
    message = f"workers poll, so jobs and results may come a second late: {refusal or 'PUBLISH is refused'}"
    fix = f"add `&{store.prefix}* +publish +subscribe` to the user's ACL"
    return Finding("wake-ups", "warning", message, "make room in Redis" if "maxmemory" in message else fix)
