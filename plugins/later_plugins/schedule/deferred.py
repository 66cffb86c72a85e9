"""Run a call later, once."""

from __future__ import annotations

import warnings
from datetime import date, tzinfo
from functools import partial
from typing import Any, Literal, NoReturn, TypedDict

from ..core.call_types import AnyCall
from ..core.calls import Call, Result, as_call
from ..core.durations import Duration, milliseconds
from ..core.errors import ConfigurationError
from ..core.host_api import Host
from ..core.settings import settings
from ..core.text import check_name, choice, shown
from ..core.times import instant, looks_like_time
from ..core.zones import zone
from ..jobs.drafting import draft
from ..jobs.handle import JobHandle
from ..jobs.no_worker import no_worker_warning
from ..jobs.publishing import publish
from ..jobs.record import Draft
from ..jobs.store import job_store
from ..storage.base import Store
from ..storage.current import current_store, runtime_of
from .transactions import UncommittedJob, open_transaction

OnConflict = Literal["replace", "keep"]


class DeferOptions(TypedDict, total=False):
    """The keywords of ``defer``, for the methods that pass them on."""

    delay: Duration | None
    at: date | str | None
    timezone: str | tzinfo | None
    deadline: Duration | date | None
    key: str | int | None
    on_conflict: OnConflict
    on_commit: bool | str


class NoWorkerWarning(UserWarning):
    """A job was stored, and nothing is alive to move it on."""


def defer(
    call: AnyCall[Result],
    /,
    *misplaced: NoReturn,
    delay: Duration | None = None,
    at: date | str | None = None,
    timezone: str | tzinfo | None = None,
    deadline: Duration | date | None = None,
    key: str | int | None = None,
    on_conflict: OnConflict = "replace",
    on_commit: bool | str = False,
) -> JobHandle[Result]:
    """Keep a job in the store until it is due, which is now unless ``delay`` or ``at`` says otherwise.

    ``deadline`` is the latest that it may start: a time, or a duration from when it is due. A second job with the same
    ``key`` replaces one that has not started, or with ``on_conflict="keep"`` yields to it while its record lasts.
    ``on_commit`` holds the job until Django's transaction commits, on the default database or the one that it names.
    """
    if misplaced:
        raise ConfigurationError("a job's arguments go in its call: write defer(call(function, 1, 2), delay=...)")
    job = as_call(call)
    conflict = on_conflict if on_conflict == "replace" else choice(on_conflict)
    if conflict not in ("replace", "keep"):
        raise ConfigurationError(f'on_conflict={shown(on_conflict)} must be "replace" or "keep"')
    times = _times(job, delay, at, timezone, deadline)
    record = draft(job, key=None if key is None else check_name(key, "key"), keeps_result=True, **times)

    keep = conflict == "keep"
    transaction, runtime = open_transaction(on_commit), runtime_of(job.host)
    if transaction is None:
        return JobHandle(_submit(runtime.store, job.host, record, keep))._in(runtime)
    holder = job_store(runtime.store).read(key=record["key"]) if keep and key is not None else None
    handle = UncommittedJob(holder.job.id if holder else record["id"])._in(runtime)
    handle.send_after(transaction, partial(_submit, runtime.store, job.host, record, keep), stored=holder is not None)
    return handle


def _submit(store: Store, host: Host, record: Draft, keep: bool) -> str:
    broker = host.broker
    reply = job_store(store).submit(record, keep=keep, claim=broker)
    publish(store, host, reply.outgoing)
    will_be_moved = reply.result["workers"] or (reply.outgoing and host.eager)
    if not will_be_moved and (warning := no_worker_warning(store, broker)):
        warnings.warn(warning, NoWorkerWarning, stacklevel=3)
    return str(reply.result["id"])


def _times(call: Call, delay: object, at: object, timezone: object, deadline: object) -> dict[str, Any]:
    if delay is None and at is None and deadline is None and timezone is None:
        return {}
    if delay is not None and at is not None:
        raise ConfigurationError("defer() takes delay= or at=, not both")
    name = timezone or settings().timezone or call.host.timezone
    local = zone(name) if name else None
    times = {}
    if delay is not None:
        times["delay"] = milliseconds(delay, "delay")
    if at is not None:
        times["due"] = instant(at, "at", local)
    if looks_like_time(deadline):
        times["deadline"] = instant(deadline, "deadline", local)
        due = current_store(call.host).now() + times["delay"] if times.get("delay") else times.get("due", 0)
        if times["deadline"] <= due:
            raise ConfigurationError(f"deadline={deadline!r} is not after the due time, so the job could never run")
    elif deadline is not None:
        times["lifetime"] = milliseconds(deadline, "deadline", positive=True)
    return times
