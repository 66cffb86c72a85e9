"""Process-wide settings: ``configure()`` first, then ``LATER_*`` variables, then defaults."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import tzinfo
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypedDict
from urllib.parse import quote

from .durations import DAY, SECOND, Duration, milliseconds
from .errors import ConfigurationError
from .text import check_name, refuse_unknown
from .zones import zone

if TYPE_CHECKING:
    from typing_extensions import Unpack

Preview = Callable[[str, list[Any], dict[str, Any]], str | None]
"""Takes a job's task, ``args`` and ``kwargs``."""


@dataclass(frozen=True)
class Settings:
    """The settings in force. Durations are in milliseconds."""

    store: Any = field(default=None, repr=False)
    namespace: str = "later"
    timezone: str | None = None
    lease: int = 30 * SECOND
    retention: int = DAY
    dead_retention: int = 30 * DAY
    batch_keep: int = DAY
    batch_keep_unread: int = 30 * DAY
    allow_eviction: bool = False
    broker_name: str | None = None
    preview: bool | Preview = True


class Options(TypedDict, total=False):
    """The settings as ``configure`` takes them."""

    store: object
    """A URL, a path, or a Redis client, pool or failover tuple."""
    namespace: str | None
    timezone: str | tzinfo | None
    lease: Duration | None
    retention: Duration | None
    dead_retention: Duration | None
    batch_keep: Duration | None
    batch_keep_unread: Duration | None
    allow_eviction: bool | None
    broker_name: str | None
    preview: bool | Preview | None
    """``False`` hides jobs' arguments from ``inspect`` and the dashboard; a function words them itself."""


def _duration(value: object, what: str) -> int:
    return milliseconds(value, what, positive=True)


def _lease(value: object, what: str) -> int:
    lease = _duration(value, what)
    if lease < SECOND:
        raise ConfigurationError(f"{what}={value!r} is too short to be renewed in time: give at least 1s")
    return lease


def _flag(value: object, what: str) -> bool:
    word = str(value).strip().lower()
    if word not in ("1", "true", "yes", "on", "0", "false", "no", "off"):
        raise ConfigurationError(f"{what}={value!r} is neither true nor false")
    return word in ("1", "true", "yes", "on")


def _name(value: object, what: str) -> str:
    return check_name(value, what).strip()


_READERS: dict[str, Callable[[Any, str], Any]] = {
    "store": lambda value, _: value,
    "namespace": _name,
    "timezone": lambda value, _: zone(value).key,
    "lease": _lease,
    "retention": _duration,
    "dead_retention": _duration,
    "batch_keep": _duration,
    "batch_keep_unread": _duration,
    "allow_eviction": _flag,
    "broker_name": _name,
    "preview": lambda value, what: value if callable(value) else _flag(value, what),
}
_given: dict[str, Any] = {}
_pinned: dict[str, Any] = {}
_current: Settings | None = None


def configure(**options: Unpack[Options]) -> None:
    """Set any of the options in ``Settings``; ``None`` puts one back to its default. Opens no connection."""
    global _current
    refuse_unknown(options, _READERS, "configure()")
    _given.update({name: None if value is None else _READERS[name](value, name) for name, value in options.items()})
    _current = None


def settings() -> Settings:
    global _current
    if _current is None:
        given = {name: value for name, value in (_given | _pinned).items() if value is not None}
        _current = Settings(**{**_from_environment(skip=given), **given})
    return _current


def environment() -> dict[str, str]:
    """The variables that give a new process these settings. A store given as a client cannot be among them."""
    values = {name: value for name, value in vars(settings()).items() if _given.get(name) is not None}
    store = values.pop("store", None)
    if callable(values.get("preview")):
        values["preview"] = False
    found = {f"LATER_{name.upper()}": f"{v}ms" if type(v) is int else str(v) for name, v in values.items()}
    if isinstance(store, str | os.PathLike):
        found["LATER_URL"] = store if isinstance(store, str) else f"sqlite:///{quote(os.path.abspath(store))}"
    return found


@contextmanager
def pinned(**options: Any) -> Iterator[None]:
    """Apply options for a block, whatever is configured inside it."""
    outer = dict(_pinned)
    with overridden():
        _pinned.update({name: _READERS[name](value, name) for name, value in options.items()})
        try:
            yield
        finally:
            _pinned.clear()
            _pinned.update(outer)


@contextmanager
def overridden(**options: Any) -> Iterator[None]:
    """Apply options for a block, and undo them with any others that were set inside it."""
    before = dict(_given)
    try:
        configure(**options)
        yield
    finally:
        _given.clear()
        _given.update(before)
        configure()


def _from_environment(skip: dict[str, Any]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for name, read in _READERS.items():
        variable = "LATER_URL" if name == "store" else f"LATER_{name.upper()}"
        if name not in skip and (text := os.environ.get(variable, "").strip()):
            found[name] = read(text, variable)
    if path := os.environ.get("LATER_DB", "").strip():
        found.setdefault("store", path if "://" in path else Path(path))
    return found
