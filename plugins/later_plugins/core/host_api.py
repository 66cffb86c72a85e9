"""What the library asks of Celery, RQ or its own worker."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from .errors import ConfigurationError
from .messages import HandedBackJob, Message, Outgoing

if TYPE_CHECKING:
    from .calls import Call
    from .drivers import Driver, Sandbox


@dataclass(frozen=True)
class Storage:
    """Where a host keeps its own data: anything that ``configure(store=)`` takes."""

    target: Any
    key_prefix: str = ""


class HandBackTarget(ABC):
    """Gives jobs to a host in the form that its workers run without the library."""

    @abstractmethod
    def send(self, leaving: HandedBackJob) -> Exception | None:
        """Returns why this job cannot go, if it cannot. Raises if the broker does not take it."""

    def cancel(self, leaving: HandedBackJob) -> None:  # noqa: B027 (for a host that keeps its own records of jobs)
        """Tell the host of a job that has ended in the store."""

    def finish(self, store_id: str) -> None:  # noqa: B027
        """Unseal whatever else the host keeps of this store's jobs."""


class Host(ABC):
    """One Celery app or RQ connection. It holds no feature logic."""

    standing_by = False
    """Its worker declares nothing and has not reached a store, so it does not ask one for jobs."""
    served_queues: Sequence[str] = ()
    """Those that its worker in this process has named."""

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
    def own_call(self, function: Callable[..., Any], *args: Any) -> Call:
        """A call to one of the library's own functions, whose result nobody wants."""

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

    def mark_failed(self, job_id: str, reason: str) -> None:  # noqa: B027 (a host with no records of its own)
        """Fail a job that no worker will be offered, if the host still waits for it. No callback is called."""

    def message_in(self, payload: str) -> Message | None:
        """That of a job of which only the payload is left, if the host needs it in order to fail the job properly."""
        return None

    def hand_back_target(self) -> HandBackTarget:
        raise ConfigurationError("only Celery and RQ apps have a broker to hand jobs back to, and this is neither")

    def known_tasks(self) -> list[str]:
        """The names of all that its workers can run. None, if they run whatever they can import."""
        return []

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

    def thread_state(self) -> AbstractContextManager[object]:
        """What the host ties to this thread, such as its current job, to be entered on one that sends for it."""
        return nullcontext()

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

    def running_body(self) -> Callable[..., Any] | None:
        """The function of the job that this thread is running, eagerly too, if a job can run with no record."""
        return None

    def runs_ungated(self, function: Callable[..., Any]) -> bool:
        """Whether a worker without our gate is running a job here. Raises if this limited function is that job."""
        return False

    def driver(self, sandbox: Sandbox) -> Driver:
        """Take the host's jobs into this process until the test ends."""
        raise NotImplementedError
