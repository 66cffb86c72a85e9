"""What a store does with jobs. Each method is one atomic step, and is safe to repeat."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Generic, Protocol, TypeVar

from ..core.messages import Outgoing, Ticket
from ..storage.base import Store
from .record import Draft, Stored, Success, Verdict, Worker

T = TypeVar("T")
Rooms = Mapping[str, Any]
"""Definitions of waiting rooms by name, which only the gate reads."""


class Reply(Generic[T]):
    """A step's result, and the jobs that it enqueued for the broker named as ``claim``, for the caller to publish."""

    def __init__(self, result: T, outgoing: list[Outgoing]) -> None:
        self.result = result
        self.outgoing = outgoing


class JobStore(Protocol):
    # For senders.

    def submit(self, draft: Draft, *, keep: bool = False, claim: str | None = None) -> Reply[dict[str, Any]]:
        """Launch a job. Gives the ``id`` of the job that stands under its key, and how many live ``workers`` it saw."""

    def end(
        self, job_id: str, state: str, failure: str | None = None, *, seen: bool = False, claim: str | None = None
    ) -> Reply[bool]:
        """End a job that is not running. ``seen`` means that its host knows already."""

    def rerun(self, job_id: str, *, claim: str | None = None) -> Reply[bool]:
        """Run a failed or expired job again."""

    def read(self, job_id: str | None = None, *, key: str | None = None) -> Stored | None: ...

    def scan(self, *, payloads: bool = False) -> Iterator[Stored]:
        """Every record, in no order and in many steps."""

    def workers(self) -> list[Worker]: ...

    # For workers.

    def arrive(self, draft: Draft, *, ticketed: bool, redelivered: bool) -> Verdict: ...

    def start(self, ticket: Ticket, token: str, rooms: Rooms | None, after: Success | None = None) -> Verdict:
        """Start an attempt, ``after`` finishing the one that the worker ran before it."""

    def finish(
        self,
        ticket: Ticket,
        token: str,
        state: str,
        *,
        value: str | None = None,
        failure: str | None = None,
        detail: str | None = None,
        resend_in: int | None = None,
        claim: str | None = None,
    ) -> Reply[bool]: ...

    def postpone(
        self, job_id: str, token: str, delay: int, rooms: Sequence[str], *, most_times: int, most_wait: int
    ) -> Verdict: ...

    def renew(self, held: Sequence[tuple[str, str]]) -> None:
        """Renew leases, given as (job id, token)."""

    # For pumps.

    def beat(self, worker: Worker, rooms: Rooms, *, leaving: bool = False) -> None: ...

    def tick(self, broker: str, *, budget: int, sleep: int) -> Reply[int]:
        """Do what is due and claim jobs to publish. Gives the milliseconds until more is due."""

    def confirm(self, ids: Sequence[str], *, retry_in: int | None = None) -> None: ...

    def overdue(self, route: str, *, budget: int) -> list[Outgoing]: ...

    def missing(self, tickets: Sequence[Ticket]) -> None: ...


def job_store(store: Store) -> JobStore:
    return store.part(redis=_redis, sqlite=_sqlite)


def _redis(store: Any) -> JobStore:
    from .redis import RedisJobs

    return RedisJobs(store)


def _sqlite(store: Any) -> JobStore:
    from .sqlite.store import SqliteJobs

    return SqliteJobs(store)
