"""Reading a batch."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, Literal

from ..core.durations import Duration, seconds
from ..core.errors import BatchNotFound, Failure
from ..core.records import load
from ..core.text import check_name, escape
from ..storage.base import LONGEST_SLEEP, Store
from ..storage.handles import Handle
from ..storage.senders import async_form
from ..storage.threads import in_thread
from .progress import progress_bar
from .record import BatchRecord
from .store import batch_store

_REDRAW_EVERY = 0.25


@dataclass(frozen=True)
class BatchStatus:
    """A child batch counts as one member."""

    total: int
    succeeded: int
    failed: int
    cancelled: int
    pending: int
    done: bool
    open: bool = False
    """Its block has not closed."""
    aborted: bool = False
    """Its block raised, or was left open too long, so it can never be a success."""
    failed_callbacks: tuple[str, ...] = ()

    @classmethod
    def of(cls, batch: BatchRecord) -> BatchStatus:
        counts = (batch.total, batch.succeeded, batch.failed, batch.cancelled, batch.pending)
        return cls(*counts, batch.done, batch.open, bool(batch.aborted), tuple(sorted(batch.failed_callbacks)))


def not_found(batch_id: str, store: Store) -> BatchNotFound:
    return BatchNotFound(f"there is no batch {batch_id!r} in the store {store.location}: unknown, cleared or expired")


class BatchResults(Handle):
    """What a batch's members returned, by job id or key. It can be read midway, and from any process."""

    _noun = "batch"

    def __init__(self, bid: Any) -> None:
        self._in(getattr(bid, "_known_runtime", None))
        self.id = check_name(getattr(bid, "id", bid), "a batch id").strip()

    def __repr__(self) -> str:
        return f"<BatchResults {self.id}>"

    def results(self) -> dict[str, Any]:
        """Return values, in the order of adding."""
        found: dict[str, Any] = {}
        for page in self._pages("results"):
            found.update(page)
        return found

    def results_each(self) -> Iterator[tuple[str, Any]]:
        """The same pairs, each once, a page at a time."""
        return (pair for page in self._pages("results") for pair in page.items())

    def errors(self) -> dict[str, Failure]:
        return {key: load(Failure, failure) for page in self._pages("errors") for key, failure in page.items()}

    def status(self) -> BatchStatus:
        store = self._runtime.store
        if batch := batch_store(store).status(escape(self.id)):
            return BatchStatus.of(batch)
        raise not_found(self.id, store)

    status_async = async_form(status)

    def wait(self, timeout: Duration | None = None, progress: bool = False) -> BatchStatus:
        """Wait until the batch is done, with a progress bar on standard error if asked."""
        return self._wait(seconds(timeout), progress, lambda: None)

    async def wait_async(self, timeout: Duration | None = None, progress: bool = False) -> BatchStatus:
        limit = seconds(timeout)
        return await in_thread(lambda check: self._wait(limit, progress, check))

    def clear_results(self) -> None:
        """Delete the batch now. Members that have not ended still run, uncounted, and no callback follows."""
        store = self._runtime.store
        reply = batch_store(store).change(escape(self.id), "clear")
        if not reply.result["found"]:
            raise not_found(self.id, store)
        while reply.result["more"]:
            reply = batch_store(store).change(escape(self.id), None)

    def _is_in(self, store: Store) -> object:
        return batch_store(store).status(escape(self.id))

    def _wait(self, timeout: float | None, progress: bool, check: Callable[[], None]) -> BatchStatus:
        with progress_bar(shown=progress) as show:

            def look() -> BatchStatus | None:
                check()
                status = self.status()
                show(status.total, status.pending, status.failed)
                return status if status.done else None

            def every() -> float:
                return _REDRAW_EVERY if progress else LONGEST_SLEEP

            return self._runtime.store.wait_for(f"batch:{escape(self.id)}", look, timeout, f"batch {self.id}", every)

    def _pages(self, part: Literal["results", "errors"]) -> Iterator[dict[str, Any]]:
        """The first page is read at once, so that an unknown batch raises where it is asked for."""
        store = self._runtime.store

        def read(start: int) -> dict[str, Any]:
            if page := batch_store(store).read(escape(self.id), part, start):
                return page
            raise not_found(self.id, store)

        def from_page(page: dict[str, Any]) -> Iterator[dict[str, Any]]:
            yield page["values"]
            while page["next"]:
                page = read(page["next"])
                yield page["values"]

        return from_page(read(0))
