"""What the engine needs of a store. Each method is one query in the step's transaction, and decides nothing."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Literal, Protocol

from ..record import Job
from ..takings import Worker

Text = Literal["payload", "first"]
Indexes = tuple[int | None, int | None, str | None]
"""What a job is found by: when it next needs a look, when it is deleted, and the list that it is in."""

ShareToDelete = Callable[[Iterable[tuple[Any, int]]], list[Any]]
"""Picks, from rows given with their sizes, those that one step may delete: ``Records.share_to_delete``."""


class Meta(Protocol):
    """Single values of the whole store, by name."""

    def get(self, name: str) -> Any: ...

    def set(self, name: str, value: object) -> None: ...


class Transaction(Meta, Protocol):
    now: int

    def notify(self, topic: str) -> None:
        """Wake the topic's listeners, if and when the transaction commits."""


@dataclass
class Row:
    """What is kept beside a job's record."""

    history: str = ""
    rank: int | None = None
    """Its place in its list."""
    taken: str | None = None
    """The token under which a worker took it from the store."""
    failure: str | None = None
    value: str | None = None
    payload: str | bytes | None = None
    first: str | bytes | None = None
    """The message before any retry. In these two, empty bytes stand for a large text that has not been read."""
    locator: Any = None
    """The store's own way back to the row, once it has one."""


class JobTable(Protocol):
    def load(self, job_id: str) -> tuple[str, Row] | None:
        """The record as JSON, and its row."""

    def write(self, job: Job, record: str, row: Row, indexes: Indexes) -> None: ...

    def delete(self, job_id: str) -> None: ...

    def unindex(self, job_id: str) -> None:
        """Leave a record where only its id finds it."""

    def large_text(self, job_id: str, name: Text) -> str | None: ...

    def delete_large_texts(self, job_id: str) -> None: ...

    def page(self, after: int) -> Sequence[tuple[int, str]]:
        """The next few ids of all, each with the cursor to go on from. The first page is after zero."""

    def due(self, time: int, count: int) -> list[str]:
        """The jobs that need a look by then, soonest first."""

    def next_due(self) -> int | None: ...

    def expired(self, time: int, count: int) -> list[str]:
        """The jobs to be deleted by then, oldest first."""

    def taken(self, token: str) -> list[str]: ...


class ListTable(Protocol):
    def first(self, name: str, least_rank: int, count: int) -> Sequence[tuple[str, int]]:
        """Ids and ranks, in order."""

    def names(self, start: str) -> list[str]:
        """The lists that have a job and whose names go on from ``start``, in order."""

    def progress(self, route: str, priority: int) -> tuple[int, int] | None:
        """When the latest job to come out of a broker's queue was published, and when it came out."""

    def set_progress(self, route: str, priority: int, published: int, moved: int) -> None: ...

    def tidy_progress(self) -> None:
        """Forget the progress of the routes that have no published job."""


class IndexTable(Protocol):
    """The sets of ``jobs/index.py``."""

    def add(self, name: str, position: int, job_id: str) -> None: ...

    def remove(self, name: str, position: int, job_id: str) -> None: ...


class CounterTable(Protocol):
    """The series of ``tally.py``."""

    def add(self, name: str, amount: int) -> bool:
        """Count one more, and add ``amount`` to the sum. False, and nothing is counted, if there is no such series."""

    def begin(self, name: str, amount: int) -> None:
        """A new series, with its first count."""


class KeyTable(Protocol):
    def holder(self, key: str) -> str | None: ...

    def take(self, key: str, job_id: str) -> None: ...

    def free(self, key: str, job_id: str) -> None:
        """Unless another job has taken it."""


class WorkerTable(Protocol):
    def count(self, now: int, route: str, other: str | None = None) -> int:
        """Those of one route, or the sum of two."""

    def add(self, worker: Worker, expires: int) -> None: ...

    def forget(self, worker_id: str, now: int) -> None:
        """That worker, and all that have expired."""


@dataclass
class Tables:
    jobs: JobTable
    lists: ListTable
    index: IndexTable
    counters: CounterTable
    keys: KeyTable
    workers: WorkerTable
