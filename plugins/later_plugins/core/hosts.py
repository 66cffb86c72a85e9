"""What the library asks of Celery, RQ or its own worker, and how it finds them."""

from __future__ import annotations

import sys
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from .errors import ConfigurationError
from .messages import Leaving, Message, Outgoing

if TYPE_CHECKING:
    from importlib.metadata import EntryPoint

    from .calls import Call
    from .drivers import Driver, Sandbox


@dataclass(frozen=True)
class Storage:
    """Where a host keeps its own data: anything that ``configure(store=)`` takes."""

    target: Any
    key_prefix: str = ""


class WayBack(ABC):
    """Gives jobs to a host in the form that its workers run without the library."""

    @abstractmethod
    def send(self, leaving: Leaving) -> Exception | None:
        """Returns why this job cannot go, if it cannot. Raises if the broker does not take it."""

    def cancel(self, leaving: Leaving) -> None:  # noqa: B027 (for a host that keeps its own records of jobs)
        """Tell the host of a job that has ended in the store."""

    def finish(self, store_id: str) -> None:  # noqa: B027
        """Unseal whatever else the host keeps of this store's jobs."""


class Host(ABC):
    """One Celery app or RQ connection. It holds no feature logic."""

    standing_by = False
    """Its worker declares nothing and has not reached a store, so it does not ask one for jobs."""

    @property
    @abstractmethod
    def broker(self) -> str:
        """A name on which the senders and workers of one broker agree."""

    @property
    def eager(self) -> bool:
        """Whether publishing runs the job in this process."""
        return False

    @property
    def keeps_jobs(self) -> bool:
        """Whether it keeps its own record of a published job, so that one which is missing there was deleted."""
        return False

    @property
    def last_resort(self) -> bool:
        """Whether it has no storage of its own, and so leaves the choice of store to any other host in use."""
        return False

    @property
    def provisional(self) -> bool:
        """Whether its app is gone, or only stood in for one that the program has made since."""
        return False

    @property
    def timezone(self) -> str | None:
        return None

    @property
    def home(self) -> object:
        """The object on which ``storage`` depends, by which its store is remembered."""
        return self

    def settled(self, call: Call) -> Call:
        """One of its calls as it stands now, which differs if it was made before there was an app."""
        return call

    @abstractmethod
    def storage(self) -> Storage:
        """The store to use when none is configured."""

    @abstractmethod
    def serialize(self, call: Call, job_id: str) -> Message:
        """Turn a call into a template, which may later be published under other ids too."""

    @abstractmethod
    def publish(self, jobs: Sequence[Outgoing]) -> Mapping[str, Exception]:
        """Hand jobs to the broker in order, or raise. Returns, by id, why it refused any that it did."""

    def wake(self, queue: str) -> None:  # noqa: B027 (a host with no broker has nothing to do)
        """Publish a message that does nothing, so that an autoscaler starts a worker."""

    def way_back(self) -> WayBack:
        raise ConfigurationError("only Celery and RQ apps have a broker to hand jobs back to, and this is neither")

    def declarations(self, target: Any) -> tuple[Any, ...]:
        """The waiting rooms put on a task."""
        return tuple(getattr(target, ROOMS, ()))

    def signature_of(self, target: Any) -> Callable[..., Any]:
        """The function whose parameters are the job's arguments."""
        function: Callable[..., Any] = target
        return function


ROOMS = "_later_rooms"
"""The attribute in which a decorated function carries its rooms."""


class Adapter:
    """A host's package as a whole, before any app or connection is known."""

    name: str

    def default(self) -> Host:
        raise NotImplementedError

    def running_host(self) -> Host | None:
        """The host of the job that this thread is running, where a process can work for several at once."""
        return None

    def count_apps(self) -> int:
        """How many apps the process has made, if the host keeps count."""
        return 0

    def as_call(self, value: object) -> Call | None:
        """The call that one of the host's own objects stands for."""
        return None

    def owns(self, target: object) -> bool:
        """Whether ``target`` is one of the host's own task objects."""
        return False

    def attach(self, target: object, room: object) -> bool:
        """Put a room on one of the host's task objects; false if ``target`` is not one."""
        return False

    def current_job_id(self) -> str | None:
        """The host's id for the job that this thread is running, with or without a record.

        After ``~~`` comes a mark that its retries share, and another job under the same id does not.
        """
        return None

    def in_job(self) -> bool:
        return self.current_job_id() is not None

    def runs_ungated(self, function: Callable[..., Any]) -> bool:
        """Whether a worker without our gate is running a job here. Raises if this limited function is that job."""
        return False

    def driver(self, sandbox: Sandbox) -> Driver:
        """Take the host's jobs into this process until the test ends."""
        raise NotImplementedError


_BUILT_IN = "later_plugins.worker.host"
_adapters: list[Adapter] = []
_chosen: list[Adapter] = []
_preferred: Host | None = None
_first_used: Host | None = None
_using: ContextVar[Host | None] = ContextVar("later_host", default=None)


def register(adapter: Adapter) -> None:
    _adapters.append(adapter)


def choose(adapter: Adapter) -> None:
    """Note that the program took a name from this host's package."""
    if adapter not in _chosen:
        _chosen.append(adapter)


@cache
def _entry_points() -> list[EntryPoint]:
    from importlib.metadata import entry_points

    return list(entry_points(group="later_plugins.hosts"))


def adapters(*, installed: bool = False) -> list[Adapter]:
    """The adapters of the hosts that this process has imported, or of all that are installed."""
    import_module(_BUILT_IN)
    return _load(installed)


def in_job() -> bool:
    """Whether this thread is running a job, on any host."""
    return any(adapter.in_job() for adapter in _load(installed=False))


def _load(installed: bool) -> list[Adapter]:
    for entry in _entry_points():
        if entry.module not in sys.modules and (entry.name in sys.modules or (installed and find_spec(entry.name))):
            entry.load()
    return _adapters


def has_several_apps() -> bool:
    return sum(adapter.count_apps() for adapter in _adapters) > 1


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
    for adapter in _adapters:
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
