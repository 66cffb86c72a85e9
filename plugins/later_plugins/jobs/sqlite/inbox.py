"""Where a job for the plain worker lands if it has nothing to wait for, so that its send is one small write.

Whoever reads jobs files the inbox first, so nothing else can tell that it exists.
"""

from __future__ import annotations

from contextlib import suppress
from pathlib import Path

from ...core.errors import StoreUnavailable
from ...storage.base import waiting_up_to
from ...storage.sql import Queries
from ...storage.sqlite import SqliteStore, Step
from ..record import PULLED, READY, Draft
from .outbox import RANK
from .records import SCHEMA, to_json

SQL = Queries(Path(__file__).parent / "inbox.sql")

MOST = 256
"""The sender of this many unfiled jobs files them itself, which bounds the work left to others."""
_LONGEST_PAYLOAD = 2_048  # a longer one costs more to copy than the indexes do to write
_NEEDED = frozenset({"id", "task", "route", "payload", "priority", "redelivers", "keeps_result"})
_KEPT = _NEEDED | {"shape", "tags"}


def takes(draft: Draft) -> bool:
    plain = _NEEDED <= draft.keys() <= _KEPT
    return plain and draft["route"].startswith(PULLED) and len(draft["payload"]) <= _LONGEST_PAYLOAD


def append(store: SqliteStore, draft: Draft) -> None:
    tags = to_json(draft["tags"]) if "tags" in draft else "null"
    job = (draft["id"], draft["task"], draft["route"], draft["priority"], draft.get("shape"), tags, draft["payload"])
    number = store.insert(SCHEMA, SQL.append, (store.now(), *job))
    if number == 1:  # every worker that this wakes files the inbox, so later jobs need no ring until one has
        store.ring(READY)
    elif number >= MOST:
        with suppress(StoreUnavailable), waiting_up_to(0):  # the job is stored, and its send must not seem to fail
            catch_up(store)


def file(step: Step) -> None:
    if last := step.value(SQL.last):
        sequence = step.get("sequence") or 0
        step.execute(SQL.file, {"sequence": sequence, "rank": RANK})
        step.execute(SQL.empty)
        step.set("sequence", sequence + last)


def catch_up(store: SqliteStore) -> None:
    """For those who read snapshots. It takes the write lock only if there is something to file."""
    with store.step(SCHEMA, write=False) as step:
        unfiled = step.value(SQL.last)
    if unfiled:
        with store.step(SCHEMA, durable=False) as step:  # if a power cut undoes it, the jobs are back in the inbox
            file(step)
