"""``find_jobs``"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

from ..storage.current import Runtime, runtime_of
from .bulk import cancel_steps, retry_steps
from .filters import Filter, filter_of
from .handle import JobHandle
from .queries import count_jobs, matching_jobs

OnProgress = Callable[[int], object]


@dataclass(frozen=True)
class FoundJobs:
    """The jobs that pass some filters. The store is read afresh at each use."""

    _where: Filter
    _runtime: Runtime = field(default_factory=runtime_of, repr=False)

    def __iter__(self) -> Iterator[JobHandle[Any]]:
        """Newest first, a page at a time."""
        for found in matching_jobs(self._runtime.store, self._where):
            yield JobHandle(found.job.id)._in(self._runtime)

    def __bool__(self) -> bool:
        return next(iter(self), None) is not None

    def count(self) -> int:
        return count_jobs(self._runtime.store, self._where)

    def cancel(self, on_progress: OnProgress | None = None) -> int:
        """Cancel those that have not started, and return how many. ``on_progress`` is told how many each step saw."""
        return _total(cancel_steps(self._runtime, self._where), on_progress)

    def retry(self, on_progress: OnProgress | None = None) -> int:
        """Run again those that failed or expired, and return how many."""
        return _total(retry_steps(self._runtime, self._where), on_progress)


def find_jobs(
    state: str | Iterable[str] | None = None,
    task: object = None,
    queue: object = None,
    tag: object = None,
    room: object = None,
    key: object = None,
    batch: object = None,
) -> FoundJobs:
    """The stored jobs for which everything that is given holds.

    ``task``, ``queue`` and ``room`` take a name or the thing itself, and ``batch`` an id or the batch. ``key`` is a
    key in ``room``. With no room, it is a key in any room, the key of ``defer`` or, with ``batch``, a member's.
    """
    return FoundJobs(filter_of(state, task, queue, tag, room, key, batch))


def _total(steps: Iterable[tuple[int, int]], on_progress: OnProgress | None) -> int:
    total = 0
    for seen, changed in steps:
        total += changed
        if on_progress:
            on_progress(seen)
    return total
