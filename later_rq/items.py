"""The followers of a coalesced call, on RQ."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import accumulate
from typing import Any

from later_plugins.core.messages import Outgoing
from later_plugins.jobs.attempts import Completion
from later_plugins.runtime.arrival import job_id_of
from later_plugins.runtime.followers import EndedAttempt, HostItems, Item, ItemCall
from later_plugins.runtime.runtime import WorkerRuntime

from . import publishing
from .gate import AdmittedJob, name_of
from .outages import retry_on_outage
from .record_ref import RecordRef
from .templates import Template

_MAY_NOT_RUN = (b"canceled", b"stopped", b"finished")


class RQItems(HostItems):
    """RQ learns of a follower only when the call is over, so one that goes back, or is lost, has nothing to undo."""

    def __init__(
        self, runtime: WorkerRuntime, leader: Any, queue: Any, perform: Callable[[Any, Any, EndedAttempt], None]
    ) -> None:
        self._runtime, self._queue, self._perform = runtime, queue, perform
        self.time_limit = leader.timeout

    def calls(self, jobs: Sequence[Outgoing], most_bytes: int) -> Iterator[ItemCall | None]:
        """RQ keeps arguments itself, and compressed, so they are weighed before they are read and again after."""
        sizes = retry_on_outage(partial(self._read, jobs, "hstrlen", "data"))
        jobs = jobs[: bisect_right(list(accumulate(sizes)), most_bytes)]
        for taken, saved in zip(jobs, retry_on_outage(partial(self._read, jobs, "hgetall")), strict=True):
            found, queue = None, self._queue
            with suppress(Exception):
                if taken.payload and not taken.known_to_host and (taken.rerun or not saved):
                    saved = {name.encode(): value for name, value in Template.loads(taken.payload).fields.items()}
                if saved[b"status"] not in _MAY_NOT_RUN:
                    job = queue.job_class(job_id_of(taken.ticket), queue.connection, serializer=queue.serializer)
                    job.restore(saved)
                    if (most_bytes := most_bytes - len(job.data)) < 0:
                        return
                    found = ItemCall(job.args, job.kwargs, job.timeout, job.meta)
            yield found

    def end(self, item: Item) -> Completion:
        job, ending = retry_on_outage(partial(publishing.claim, self._queue, item.job, item.start.token))
        if job is None:
            return item.completion(ending)
        attempt = EndedAttempt(self._runtime, item)
        name_of(job)  # which unseals it, for the handlers
        job.later_token, job.perform = item.start.token, attempt.replay
        job.later_admission = AdmittedJob(RecordRef.read(job), item.start)
        self._perform(job, self._queue, attempt)
        return attempt.ended

    def _read(self, jobs: Sequence[Outgoing], command: str, *fields: str) -> list[Any]:
        with self._queue.connection.pipeline(transaction=False) as pipeline:
            for job in jobs:
                getattr(pipeline, command)(self._queue.job_class.key_for(job_id_of(job.ticket)), *fields)
            return list(pipeline.execute())
