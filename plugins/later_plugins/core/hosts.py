"""Which host is meant when the program names none."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TYPE_CHECKING

from .adapters import registered
from .host_api import Adapter, Host

if TYPE_CHECKING:
    pass


_chosen: list[Adapter] = []
_preferred: Host | None = None
_first_used: Host | None = None
_using: ContextVar[Host | None] = ContextVar("later_host", default=None)


def choose(adapter: Adapter) -> None:
    """Note that the program took a name from this host's package."""
    if adapter not in _chosen:
        _chosen.append(adapter)


def prefer(host: Host | None) -> Host | None:
    """Make ``host`` the process's own, as a worker or ``configure`` does, and return the one that was."""
    global _preferred, _first_used
    before, _preferred, _first_used = _preferred, host, None
    return before


@contextmanager
def using(host: Host | None) -> Iterator[None]:
    """Make ``host`` the one that is meant in a block, in this thread or task alone."""
    token = _using.set(host)
    try:
        yield
    finally:
        _using.reset(token)


def host_in_use() -> Host | None:
    """That of the innermost ``using``."""
    return _using.get()


def named_host() -> Host | None:
    """The host that the program has named: by ``using``, by running one of its jobs, or for the whole process."""
    if host := _using.get():
        return host
    for adapter in registered:
        if host := adapter.running_host():
            return host
    return _preferred


def note_use(host: Host) -> bool:
    """Returns whether it is the first host to have used a store of its own."""
    global _first_used
    if (_first_used is None or _first_used.provisional) and not (host.last_resort or host.provisional or _using.get()):
        _first_used = host
    return _first_used is host


def default_host() -> Host | None:
    """The named host, else the one first used, else the default of the package imported first."""
    first = _first_used if _first_used and not _first_used.provisional else None
    return named_host() or first or (_chosen[0].default() if _chosen else None)
