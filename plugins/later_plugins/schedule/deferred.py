"""Run a call later, once."""

from __future__ import annotations

import warnings
from datetime import date, tzinfo
from functools import partial
from typing import Any, Literal, NoReturn, TypedDict, cast

from ..core.call_types import AnyCall
from ..core.calls import Result, as_call
from ..core.durations import Duration, milliseconds
from ..core.errors import ConfigurationError
from ..core.host_api import Host
from ..core.messages import ENDED
from ..core.text import check_name, choice, shown
from ..jobs.drafting import draft
from ..jobs.handle import JobHandle
from ..jobs.no_worker import no_worker_warning
from ..jobs.publishing import publish
from ..jobs.record import Draft, Keep
from ..jobs.store import job_store
from ..jobs.timing import read_times
from ..jobs.transactions import open_transaction, pending, with_transactions
from ..jobs.unsent import Cancellation, UnsentJob
from ..storage.base import Store
from ..storage.current import current_store, runtime_of, same_store
from ..storage.senders import async_form

OnConflict = Literal["replace", "keep", "keep_unfinished"]
_KEEPS: dict[object, Keep] = {"replace": False, "keep": True, "keep_unfinished": "unfinished"}


class DeferOptions(TypedDict, total=False):
    """The keywords of ``defer``, for the methods that pass them on."""

    delay: Duration | None
    at: date | str | None
    timezone: str | tzinfo | None
    deadline: Duration | date | None
    key: str | int | None
    on_conflict: OnConflict
    max_wait: Duration | None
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
    max_wait: Duration | None = None,
    on_commit: bool | str = False,
) -> JobHandle[Result]:
    """Keep a job in the store until it is due, which is now unless ``delay`` or ``at`` says otherwise.

    ``deadline`` is the latest that it may start: a time, or a duration from when it is due. A second job with the same
    ``key`` replaces one that has not started, and is due within ``max_wait`` of the first that was so replaced. With
    ``on_conflict="keep"`` it yields to the other while its record lasts, and with ``"keep_unfinished"`` until it ends.
    ``on_commit`` holds the job until Django's transaction commits, on the default database or the one that it names.
    """
    if misplaced:
        raise ConfigurationError("a job's arguments go in its call: write defer(call(function, 1, 2), delay=...)")
    job = as_call(call)
    conflict = on_conflict if on_conflict == "replace" else choice(on_conflict)
    if (keep := _KEEPS.get(conflict)) is None:
        raise ConfigurationError(f'on_conflict={shown(on_conflict)} must be "replace", "keep" or "keep_unfinished"')
    times = read_times("defer", job.host, delay, at, timezone, deadline)
    if "deadline" in times:
        due = current_store(job.host).now() + times["delay"] if times.get("delay") else times.get("due", 0)
        if times["deadline"] <= due:
            raise ConfigurationError(f"deadline={deadline!r} is not after the due time, so the job could never run")
    if max_wait is not None:
        if key is None or keep:
            raise ConfigurationError('max_wait= limits a debounce, so it needs a key= and on_conflict="replace"')
        times["max_wait"] = milliseconds(max_wait, "max_wait", positive=True)
    record = draft(job, key=None if key is None else check_name(key, "key"), keeps_result=True, **cast(Any, times))
    if "lifetime" in record and "deadline" not in record:
        record["start_within"] = record["lifetime"]
    if key is not None and (job.host.eager or "held_by_host" in record):  # no worker would run it from the store
        record["must_publish"] = True

    transaction, runtime = open_transaction(on_commit), runtime_of(job.host)
    if transaction is None:
        return JobHandle(_submit(runtime.store, job.host, keep, record))._in(runtime)
    holder = _holder(runtime.store, record["key"], keep) if keep and key is not None else None
    unsent = UnsentJob(holder or record["id"], record, runtime, partial(_submit, runtime.store, job.host, keep))
    transaction.after_commit(unsent.send, unsent)
    return JobHandle._of(unsent)


defer_async = async_form(defer, with_transactions)


def _holder(store: Store, key: str, keep: Keep) -> str | None:
    """The id of the job that a new one would yield to, if the caller's transaction were to commit now."""
    keyed = (job for job in pending(UnsentJob) if job.draft.get("key") == key and same_store(job.runtime.store, store))
    if unsent := next(keyed, None):
        holder, ended = unsent.id, unsent.cancelled
    elif found := job_store(store).read(key=key):
        holder, ended = found.job.id, found.job.state in ENDED
    else:
        return None
    return None if keep == "unfinished" and (ended or Cancellation(holder) in pending(Cancellation)) else holder


def _submit(store: Store, host: Host, keep: Keep, record: Draft) -> str:
    broker = host.broker
    reply = job_store(store).submit(record, keep=keep, claim=broker)
    publish(store, host, reply.outgoing)
    will_be_moved = reply.result["workers"] or (reply.outgoing and host.eager)
    if not will_be_moved and (warning := no_worker_warning(store, broker)):
        warnings.warn(warning, NoWorkerWarning, stacklevel=3)
    return str(reply.result["id"])
