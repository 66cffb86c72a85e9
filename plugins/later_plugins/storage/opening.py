"""From what the user wrote to a store."""

from __future__ import annotations

import os
from pathlib import Path
from urllib.parse import unquote

from ..core.errors import ConfigurationError
from ..core.settings import Settings
from ..core.text import escape, redact
from .base import Store

_REDIS_SCHEMES = ("redis", "rediss", "unix")
_SQLITE_SCHEMES = ("sqlite", "later+sqlite")


def sqlite_path(url: str) -> Path:
    """The file of ``sqlite:///relative`` or ``sqlite:////absolute``."""
    rest = url.strip().partition("://")[2].removeprefix("localhost")
    if not rest.startswith("/") or rest in ("/", "/:memory:"):
        raise ConfigurationError(
            f"{redact(url)!r} names no file: write sqlite:///jobs.sqlite3, with a fourth slash for an absolute path"
        )
    if "?" in rest:
        raise ConfigurationError(f"{redact(url)!r} takes no options after '?'; in a file's name, write it as %3F")
    return Path(unquote(rest[1:]))


def open_store(
    target: object, namespace: str = Settings.namespace, *, key_prefix: str = "", allow_eviction: bool = False
) -> Store:
    """The store at a URL, a path, or a Redis client, pool or failover tuple. Connects at its first step, not here."""
    if isinstance(target, Store):
        return target
    if isinstance(target, str):
        scheme, separator, rest = target.strip().partition("://")
        if separator and scheme.lower() in _SQLITE_SCHEMES:
            target = sqlite_path(target)
        elif separator and scheme.lower() in _REDIS_SCHEMES:
            target = f"{scheme.lower()}://{rest}"
        else:
            raise ConfigurationError(
                f"store={redact(target)!r} is not a store: give a redis://, rediss://, unix:// or sqlite:/// URL, "
                "a Path, or a Redis client"
            )
    if isinstance(target, os.PathLike):
        from .sqlite import SqliteStore

        path = Path(target)
        if namespace != Settings.namespace:
            path = path.with_name(f"{path.stem}.{escape(namespace)}{path.suffix}")
        return SqliteStore(path)
    first = target[0] if isinstance(target, tuple) and target else target
    if not (isinstance(target, str) or hasattr(first, "evalsha") or hasattr(first, "get_connection")):
        raise ConfigurationError(f"store must be a URL, a Path or a Redis client, not {type(target).__name__}")
    try:
        from .redis import RedisStore
    except ModuleNotFoundError as error:
        raise ConfigurationError("a Redis store needs the redis package: install later-plugins[redis]") from error
    return RedisStore(target, namespace, key_prefix=key_prefix, allow_eviction=allow_eviction)
