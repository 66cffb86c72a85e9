"""Keeps a store that has gone silent from using up what is left of a job's time limit."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable, Iterable
from concurrent.futures import Future, wait
from contextvars import copy_context
from typing import TypeVar

from .errors import StoreUnavailable

T = TypeVar("T")

_NEAR = 3.0
"""In seconds, and longer than a worker waits for a store that does not answer."""
_MARGIN = 0.25
"""Enough to save an outcome and leave the job."""
_LEAST_WAIT = 0.02


def from_now(*limits: float | None) -> list[float]:
    """When the limits that are set will run out, by ``time.monotonic``."""
    return [time.monotonic() + limit for limit in limits if limit and isinstance(limit, int | float)]


def in_time(step: Callable[[], T], ends: Iterable[float]) -> T:
    """Raises ``StoreUnavailable`` if the step has not returned just before one of ``ends``. It may still be made."""
    now = time.monotonic()
    left = min((end - now for end in ends if end > now - _MARGIN), default=_NEAR)
    if left >= _NEAR:
        return step()
    answer: Future[T] = Future()

    def ask() -> None:
        try:
            answer.set_result(step())
        except BaseException as error:
            answer.set_exception(error)

    threading.Thread(target=copy_context().run, args=[ask], name="later-step", daemon=True).start()
    if not wait([answer], max(left - _MARGIN, _LEAST_WAIT)).done:
        raise StoreUnavailable("the store has not answered within the job's time limit")
    return answer.result()
