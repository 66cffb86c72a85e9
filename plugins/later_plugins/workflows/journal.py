"""Calls that a job makes once, however often it is retried."""

from __future__ import annotations

import asyncio
import inspect
import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, ParamSpec, TypeVar, cast

from ..core import resultjson
from ..core.adapters import adapters
from ..core.durations import DAY
from ..core.errors import ConfigurationError
from ..core.messages import unmarked
from ..core.settings import settings
from ..core.text import check_name, escape
from ..jobs.running import Running, in_journal, journal_listener, running
from ..jobs.store import job_store
from ..storage.base import retry_forever
from ..storage.current import current_store
from .store import workflow_store

P = ParamSpec("P")
R = TypeVar("R")

_KEEP = 30 * DAY


def journal(name: str | int, function: Callable[P, R], /, *args: P.args, **kwargs: P.kwargs) -> R:
    """Call ``function`` and record its result under ``name``; if this job has recorded one, return that instead.

    For a coroutine function the result is to be awaited. Outside a job this is a plain call.
    """
    name = check_name(name, "a journal entry's name").strip()
    if not callable(function):
        raise ConfigurationError(
            f"journal({name!r}, ...) got {type(function).__name__}, not a function: "
            f"write journal({name!r}, function, arguments...), and let it make the call"
        )
    if not (ids := _job_ids()):
        return function(*args, **kwargs)
    entry = _Entry(ids, name)
    if any(map(inspect.iscoroutinefunction, (function, inspect.unwrap(function), type(function).__call__))):
        return cast(R, _awaited(entry, lambda: function(*args, **kwargs)))
    with _calling():
        return cast(R, resultjson.decode(entry.read() or entry.record(function(*args, **kwargs))))


async def _awaited(entry: _Entry, call: Callable[[], Any]) -> Any:
    recorded = await asyncio.to_thread(entry.read)
    with _calling():
        return resultjson.decode(recorded or await asyncio.to_thread(entry.record, await call()))


@contextmanager
def _calling() -> Iterator[None]:
    token = in_journal.set(True)
    try:
        yield
    finally:
        in_journal.reset(token)


def _job_ids() -> list[str]:
    """What tells the running job from all others. One job run eagerly inside another has the ids of both."""
    ids = [found for adapter in adapters() if (found := adapter.current_job_id())]
    if (job := running.get()) is None:
        return ids
    others = [found for found in ids if unmarked(found) != unmarked(job.id)]
    # A job that its host sent may have a record at one attempt and none at the next, so the host's word counts.
    return ids if len(others) < len(ids) and not _named_by_us(job) else [job.id, *others]


def _named_by_us(job: Running) -> bool:
    """Whether the job began as a call, and so has an id that no other job will be given."""
    if job.owner:
        return True
    found = retry_forever(lambda: job_store(job.store).read(job.id))
    return found is not None and found.job.keeps_result


class _Entry:
    """Waits for a store that is down: the call must neither be repeated nor go unrecorded."""

    def __init__(self, ids: list[str], name: str) -> None:
        job, self._name = running.get(), name
        self._store = workflow_store(job.store if job else current_store())
        self._key = "+".join(map(escape, ids))
        # Its host can requeue a job that we named, long after the record that says so has gone.
        self._former_key = escape(unmarked(ids[0])) if job is None and len(ids) == 1 else self._key
        self._keep = max(_KEEP, settings().batch_keep_unread)
        about = {"keep": self._keep, "job": job and job.id, "owner": job and job.owner}
        self._about = json.dumps({field: value for field, value in about.items() if value})

    def read(self) -> str | None:
        found = self._use(self._key, None)
        if not found and self._former_key != self._key:
            found = self._use(self._former_key, None)
        if listener := journal_listener.get():
            listener.entry_read(found is not None)
        return found

    def record(self, value: object) -> str:
        """If another copy of the job got there first, its value stands."""
        if inspect.iscoroutine(value):
            value.close()
            raise ConfigurationError(f"journal({self._name!r}, ...) got a coroutine back: give it the async def itself")
        text = resultjson.encode(value, f"the result of journal({self._name!r})")
        text = self._use(self._key, text) or text
        if listener := journal_listener.get():
            listener.entry_written()
        return text

    def _use(self, key: str, text: str | None) -> str | None:
        return retry_forever(lambda: self._store.journal(key, self._name, text, about=self._about, keep=self._keep))
