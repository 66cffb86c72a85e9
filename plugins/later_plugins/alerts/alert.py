"""An alert, and its wording."""

from __future__ import annotations

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal
from urllib.parse import unquote

from ..core.messages import unmarked
from ..core.phrases import clipped, span
from ..core.times import to_datetime
from ..rooms.definition import room_id
from ..rooms.keys import key_of, label_of

Kind = Literal["lost", "expired", "failed_unrun", "breaker_opened", "breaker_closed", "long_pause", "no_worker"]
Facts = Mapping[str, Any]
"""What the step that raised an alert kept of it. See ``jobs/engine/alerts.py``."""

# For each kind: its level in the log, the words for one, and the words for many.
KINDS: dict[Kind, tuple[int, str, str]] = {
    "lost": (logging.ERROR, "{job} was lost", "{count} jobs were lost"),
    "expired": (logging.ERROR, "{job} expired before it could start", "{count} jobs expired before they could start"),
    "failed_unrun": (logging.ERROR, "{job} failed without running", "{count} jobs failed without running"),
    "breaker_opened": (logging.ERROR, "the breaker of {limit} has opened{wait}", "{count} breakers have opened"),
    "breaker_closed": (logging.WARNING, "the breaker of {limit} has closed", "{count} breakers have closed"),
    "long_pause": (logging.WARNING, "the provider has paused {limit}{wait}", "providers asked for {count} long pauses"),
    "no_worker": (logging.ERROR, "the queue {queue!r} has no worker", "{count} queues have no worker"),
}


@dataclass(frozen=True)
class Alert:
    """If it stands for several, ``count`` says how many, and the other fields are those of the latest."""

    kind: Kind
    message: str
    time: datetime
    count: int = 1
    job: str | None = None
    """The job's id."""
    task: str | None = None
    queue: str | None = None
    room: str | None = None
    key: str | None = None
    """The room's key, as ``later rooms keys`` writes it."""


def alert_of(kind: Kind, count: int, latest: Sequence[Facts]) -> Alert:
    """``latest`` has the facts of the last few of the ``count``, oldest first."""
    last = latest[-1]
    message = _sentence(kind, last)
    if count > 1:
        examples = "; ".join(_sentence(kind, facts) for facts in reversed(latest))
        message = f"{KINDS[kind][2].format(count=f'{count:,}')}. The latest: {examples}"
    job = unmarked(last["job"]) if "job" in last else None
    return Alert(
        kind, message, to_datetime(last["time"]), count, job, last.get("task"), last.get("queue"), *_limit(last)
    )


def _sentence(kind: Kind, facts: Facts) -> str:
    room, key = _limit(facts)
    limit = f"the room {room!r}" + (f" (key {clipped(key)!r})" if key is not None else "")
    job = f"job {unmarked(facts.get('job', ''))}"
    job += (f" of {facts['task']}" if "task" in facts else "") + (f" in {limit}" if room else "")
    wait = f" for {span(facts['until_time'] - facts['time'])}" if "until_time" in facts else ""
    words = KINDS[kind][1].format(job=job, limit=limit, wait=wait, queue=facts.get("queue"))
    if detail := facts.get("detail"):
        words += f": {clipped(detail.removeprefix('Lost: '), 200)}"
    return "".join(letter if letter.isprintable() else repr(letter)[1:-1] for letter in words)


def _limit(facts: Facts) -> tuple[str | None, str | None]:
    if not (limit := facts.get("limit")):
        return None, None
    return unquote(room_id(limit)), label_of(key_of(limit)) or None
