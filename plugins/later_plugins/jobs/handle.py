"""A handle on one job's record."""

from __future__ import annotations

import json
from collections.abc import Callable, Generator
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Generic, cast

from ..core import resultjson
from ..core.calls import Result
from ..core.durations import Duration, seconds
from ..core.errors import Failure, JobFailed, JobNotFound, SerializationError
from ..core.messages import ENDED, JobState
from ..core.text import check_name
from ..core.times import to_datetime
from ..storage.base import Store
from ..storage.current import runtime_with
from ..storage.handles import Handle
from ..storage.threads import in_thread
from .publishing import claiming_if_eager
from .record import Stored
from .store import job_store


@dataclass(frozen=True)
class HistoryEntry:
    time: datetime
    state: JobState
    attempt: int
    """Counted from zero."""
    detail: str = ""


@dataclass(frozen=True)
class JobHandle(Handle, Generic[Result]):
    """A job that was deferred, added to a batch or stopped by a waiting room. Awaiting it gives its result."""

    id: str
    _noun = "job"

    def __post_init__(self) -> None:
        object.__setattr__(self, "id", check_name(self.id, "a job id").strip())

    @classmethod
    def find(cls, key: str | int) -> JobHandle | None:
        """The newest job deferred with this key, while its record lasts."""
        name = check_name(key, "key")
        runtime = runtime_with(lambda store: job_store(store).read(key=name), f"the key {name!r}")
        found = job_store(runtime.store).read(key=name)
        return cls(found.job.id)._in(runtime) if found else None

    def status(self) -> JobState:
        return cast(JobState, self._read().job.state)

    def history(self) -> list[HistoryEntry]:
        lines = map(json.loads, self._read().history.split("\n")[:-1])
        return [HistoryEntry(to_datetime(time), *rest) for time, *rest in lines]

    def cancel(self) -> bool:
        """Stop the job from starting. False if it is running, or has ended some other way."""
        runtime = self._runtime
        return claiming_if_eager(runtime, lambda claim: job_store(runtime.store).end(self.id, "cancelled", claim=claim))

    def retry(self) -> bool:
        """Run a failed or expired job again from the start. False if it is neither."""
        runtime = self._runtime
        return claiming_if_eager(runtime, lambda claim: job_store(runtime.store).rerun(self.id, claim=claim))

    def result(self, timeout: Duration | None = None) -> Result:
        """Wait for the job's return value. Raises ``JobFailed`` if it failed, expired or was cancelled."""
        return self._wait(seconds(timeout), lambda: None)

    async def result_async(self, timeout: Duration | None = None) -> Result:
        limit = seconds(timeout)
        return await in_thread(lambda check: self._wait(limit, check))

    def __await__(self) -> Generator[Any, None, Result]:
        return self.result_async().__await__()

    def _wait(self, timeout: float | None, check: Callable[[], None]) -> Result:
        def look() -> Stored | None:
            check()
            found = self._read()
            return found if found.job.state in ENDED else None

        found = self._runtime.store.wait_for(f"job:{self.id}", look, timeout, f"job {self.id}")
        if found.job.state != "succeeded":
            raise JobFailed(self.id, found.failure or Failure("Cancelled", "the job was cancelled"))
        if found.failure:
            raise SerializationError(f"job {self.id} succeeded, but its {found.failure.message}")
        if not found.job.keeps_result:
            raise JobNotFound(f"job {self.id} succeeded; only deferred jobs and batch members keep their result here")
        return cast(Result, resultjson.decode(found.value or "null"))

    def _is_in(self, store: Store) -> object:
        return job_store(store).read(self.id)

    def _read(self) -> Stored:
        store = self._runtime.store
        if found := job_store(store).read(self.id):
            return found
        raise JobNotFound(f"there is no job {self.id!r} in the store {store.location}; it may have expired")
