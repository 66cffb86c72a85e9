"""Tells a host of a job that has lost its record, with whatever is left of the job."""

from __future__ import annotations

import json
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from ..core.durations import MINUTE
from ..core.errors import Failure
from ..core.host_api import Host
from ..core.messages import Outcome
from ..jobs.record import draft_of
from ..jobs.store import job_store
from ..storage.base import Store

_DAMAGED = Failure("Damaged", "the store lost its record")


def fail_damaged(store: Store, host: Host, job_id: str, remains: Mapping[str, Any]) -> None:
    """One that still has its call gets a new record, as a failed job, which a worker announces like any other."""
    workers = 0
    if _was_only_in_the_store(remains) and (message := host.message_in(remains.get("payload") or "")):
        jobs, now = job_store(store), store.now()
        times = {"due": now + 2 * MINUTE, "deadline": now + MINUTE}  # so that it never starts, if this stops halfway
        workers = jobs.submit(draft_of(job_id, message, times | {"known_to_host": True})).result["workers"]
        jobs.end(job_id, "failed", Outcome("failed", failure=_DAMAGED).failure_json)
    if not workers:
        host.mark_failed(job_id, str(_DAMAGED))


def _was_only_in_the_store(remains: Mapping[str, Any]) -> bool:
    """Any other may be running without its record, and a chord must not count it twice."""
    with suppress(ValueError, LookupError, TypeError, AttributeError):
        return json.loads(remains["history"].splitlines()[-1])[1] in ("waiting", "scheduled")
    return False
