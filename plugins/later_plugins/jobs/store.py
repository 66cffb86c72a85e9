"""What a store does with jobs. Each method is one atomic step, and is safe to repeat."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Protocol

from ..core.messages import Ticket
from ..storage.base import Store
from .record import Draft, Keep, Stored

if TYPE_CHECKING:
    from .attempts import Completion, Verdict
    from .replies import Rooms, Stepped
    from .takings import TakeRequest, TakeResult, Worker


class JobStore(Protocol):
    # For senders.

    def submit(self, draft: Draft, *, keep: Keep = False, claim: str | None = None) -> Stepped[dict[str, Any]]:
        """Launch a job. Gives the ``id`` of the job that stands under its key, and how many live ``workers`` it saw.

        The draft may also have ``max_wait``, and the ``state`` "cancelled" if it is only to take its key.
        """

    def reschedule(self, job_id: str, times: Mapping[str, int], *, claim: str | None = None) -> Stepped[str]:
        """``times`` are as in a draft. Gives ``moved``, ``too_late`` or ``past_deadline``."""

    def end(
        self, job_id: str, state: str, failure: str | None = None, *, seen: bool = False, claim: str | None = None
    ) -> Stepped[bool]:
        """End a job that is not running. ``seen`` means that its host knows already."""

    def rerun(self, job_id: str, *, claim: str | None = None) -> Stepped[bool]:
        """Run a failed or expired job again."""

    def read(self, job_id: str | None = None, *, key: str | None = None) -> Stored | None: ...

    def scan(self, *, payloads: bool = False) -> Iterator[Stored]:
        """Every record, in no order and in many steps."""

    def workers(self) -> list[Worker]: ...

    # For workers.

    def arrive(self, draft: Draft, *, ticketed: bool, redelivered: bool, slot_is_free: bool) -> Verdict:
        """Start a message's job if a slot is free and nobody waits ahead of it, or else keep it."""

    def start(
        self, ticket: Ticket, token: str, placement: Mapping[str, Any] | None = None, *, again: bool = False
    ) -> Verdict:
        """Start the attempt that a message names or, ``again``, make the start that ``token`` holds afresh.

        ``placement`` has the ``rooms``, ``rooms_digest`` and ``needs`` that the worker knows the job by.
        """

    def take(self, request: TakeRequest, completions: Sequence[Completion] = ()) -> TakeResult:
        """Record completions, then start the next jobs that their limits allow."""

    def finish(self, completion: Completion, *, claim: str | None = None) -> Stepped[bool]:
        """Gives whether it counted."""

    def postpone(
        self,
        job_id: str,
        token: str,
        delay: int,
        rooms: Sequence[str],
        *,
        most_times: int,
        most_wait: int,
        guessed: bool = False,
    ) -> Verdict: ...

    def renew(self, held: Sequence[tuple[str, str]]) -> None:
        """Renew leases, given as (job id, token)."""

    def held(self, token: str) -> str | None:
        """The id of the running job that was taken under a token."""

    def abandoned(self, broker: str) -> bool:
        """Whether a job is running on a lease that has not been renewed for half its length, and so will come back."""

    # For pumps.

    def beat(self, worker: Worker, rooms: Rooms, *, leaving: bool = False) -> None: ...

    def tick(self, broker: str, *, budget: int, sleep: int) -> Stepped[int]:
        """Do what is due and claim jobs to publish. Gives the milliseconds until more is due."""

    def confirm(self, *, kept: Sequence[Ticket] = (), refused: Sequence[Ticket] = ()) -> None:
        """Record that the host has ``kept`` published jobs, or that the broker ``refused`` them."""

    def unserved(self, broker: str) -> list[str]:
        """The routes that have a job to take, and no worker."""


def job_store(store: Store) -> JobStore:
    return store.part(redis=_redis, sqlite=_sqlite)


def _redis(store: Any) -> JobStore:
    from .redis.store import RedisJobs

    return RedisJobs(store)


def _sqlite(store: Any) -> JobStore:
    from .sql.store import SqliteJobs

    return SqliteJobs(store)
