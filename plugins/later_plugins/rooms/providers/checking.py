"""``check_quota``."""

from __future__ import annotations

from typing import TypeVar

from ...jobs.running import running
from ..entries import current_entry
from ..headers import warn_once
from ..inline_turn import inline_turns
from .feedback import follow
from .reply import reply_of

R = TypeVar("R")


def check_quota(reply: R) -> R:
    """Tighten the job's rooms by what a reply says, and settle their costs. Raises ``RetryAfter`` for a refusal.

    It takes a reply of an HTTP client or an SDK, or a mapping of headers, and gives it back. It reads no stream.
    """
    if (read := reply_of(reply)) is None:
        hint = "give it the HTTP reply, or its headers"
        warn_once("check_quota()", f"a {type(reply).__name__}", "it does nothing", hint)
        return reply
    entry = current_entry()  # which a thread that the job has started has too
    turns = [*reversed(inline_turns.get()), running.get() or (entry.turn if entry else None)]
    if refusal := follow(read, list(filter(None, turns))):
        raise refusal
    return reply
