"""A stored call's arguments as plain data. It imports no host, since that would make it this process's own."""

from __future__ import annotations

import base64
import json
import zlib
from collections.abc import Callable
from importlib import import_module
from typing import Any

from ..core.deflating import inflated
from .pickles import Opaque, outline

MASK = Opaque("***")
Arguments = tuple[list[Any], dict[str, Any]]

_MOST_BYTES = 16 * 1024 * 1024
_WHOLE_REPR = 1_000
"""Celery cuts the ``repr`` of a call's arguments at 1,024 characters, and below its third level."""
_LEVELS_IN_REPR = 3


def arguments_in(host: str, payload: str) -> Arguments | None:
    """``None`` if their serializer is not JSON, pickle or MessagePack, or they are damaged."""
    return _checked(lambda: _READERS[host](json.loads(inflated(payload))))


def rq_arguments(connection: Any, job_id: str) -> Arguments | None:
    """The same, of a job that RQ keeps."""
    from redis import RedisError

    try:
        data = connection.execute_command("HGET", f"rq:job:{job_id}", "data", NEVER_DECODE=True)
    except RedisError:  # a store's user may be kept to our own keys
        return None
    return _checked(lambda: _rq_data(data))


def _checked(read: Callable[[], tuple[Any, Any]]) -> Arguments | None:
    try:
        args, kwargs = read()
        return list(args), dict(kwargs)
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError, ImportError, zlib.error):
        return None


def _plain(template: dict[str, Any]) -> tuple[Any, Any]:
    return template.get("args", ()), template.get("kwargs", {})


def _rq(template: dict[str, Any]) -> tuple[Any, Any]:
    return _rq_data(base64.b64decode(template["fields"]["data"]))


def _rq_data(data: bytes) -> tuple[Any, Any]:
    _, _, args, kwargs = _decoded(_unzipped(data))
    return args, kwargs


def _unzipped(data: bytes) -> bytes:
    return zlib.decompressobj().decompress(data, _MOST_BYTES)


def _celery(envelope: dict[str, Any]) -> tuple[Any, Any]:
    data, headers = base64.b64decode(envelope["body"]), envelope["headers"]
    body = _decoded(_unzipped(data) if headers.get("compression") else data)
    args, kwargs = (body.get("args") or (), body.get("kwargs") or {}) if isinstance(body, dict) else body[:2]
    return _as_in_logs(args, headers.get("argsrepr")), _as_in_logs(kwargs, headers.get("kwargsrepr"))


_READERS = {"local": _plain, "rq": _rq, "celery": _celery}


def _decoded(data: bytes) -> Any:
    """JSON starts with an ASCII byte, a pickle with 0x80, and a list or map in MessagePack with a higher one."""
    if data[0] > 0x80:
        return import_module("msgpack").unpackb(data, strict_map_key=False)
    return outline(data) if data[0] == 0x80 else json.loads(data, object_hook=_untagged)


def _untagged(found: dict[str, Any]) -> Any:
    """Kombu's JSON tags the types that JSON lacks."""
    if found.keys() != {"__type__", "__value__"}:
        return found
    kind, value = found["__type__"], found["__value__"]
    if kind == "uuid":
        digits = value["hex"]
        return "-".join((digits[:8], digits[8:12], digits[12:16], digits[16:20], digits[20:]))
    return Opaque(str(value) if kind in ("datetime", "date", "time", "decimal") else f"<{kind}>")


def _as_in_logs(value: Any, logged: object, levels: int = _LEVELS_IN_REPR) -> Any:
    """A sender hides arguments from Celery's logs by giving ``argsrepr`` or ``kwargsrepr``. They stay hidden."""
    if not isinstance(logged, str) or len(logged) >= _WHOLE_REPR:
        return value
    if isinstance(value, dict | list | tuple) and not levels:
        return Opaque("...")
    if isinstance(value, dict):
        return {name: _as_in_logs(item, logged, levels - 1) for name, item in list(value.items())[:100]}
    if isinstance(value, list | tuple):
        return [_as_in_logs(item, logged, levels - 1) for item in value[:100]]
    if isinstance(value, str | int | float) and str(value).replace("'", "\\'") not in logged:
        return MASK
    return value
