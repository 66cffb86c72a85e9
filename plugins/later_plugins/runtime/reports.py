"""Outcomes that a worker's main process sees. It must never wait for the store, so a thread does that."""

from __future__ import annotations

import logging
import threading
from collections import deque
from collections.abc import Callable

from ..core.errors import StoreUnavailable
from ..core.hosts import Host
from ..core.messages import ENDED, Outcome
from ..jobs.record import Completion
from ..jobs.sending import end_unseen
from ..jobs.store import job_store
from ..storage.base import persist, waiting_up_to
from ..storage.current import current_store
from ..storage.forks import forks
from .attempt import commit

log = logging.getLogger("later")

_backlog: deque[Callable[[], object]] = deque()
_writing = threading.Lock()


def report(host: Host, completion: Completion) -> None:
    _write(lambda: commit(host, completion))


def report_unstarted(host: Host, job_id: str, outcome: Outcome) -> None:
    """Record that the host has given up a job, whichever attempt the record is at."""
    assert outcome.state in ENDED
    _write(lambda: end_unseen(current_store(host), job_id, outcome))


def report_revoked(host: Host, job_id: str) -> None:
    """Cancel a job in the store, where the host's own list of revoked jobs does not reach."""
    _write(lambda: job_store(current_store(host)).end(job_id, "cancelled"))


def _write(step: Callable[[], object]) -> None:
    if not _backlog:
        try:
            _try(step)
            return
        except StoreUnavailable as error:
            log.warning("%s; the outcome will be written when it is back", error)
    _backlog.append(step)
    if _writing.acquire(blocking=False):
        threading.Thread(target=_catch_up, name="later-reports", daemon=True).start()


def _try(step: Callable[[], object]) -> None:
    try:
        with forks.held_off(), waiting_up_to(0):
            step()
    except StoreUnavailable:
        raise
    except Exception:  # the job's lease will end it
        log.exception("an outcome could not be recorded")


def _catch_up() -> None:
    while True:
        while _backlog:
            persist(lambda: _try(_backlog[0]))
            _backlog.popleft()
        _writing.release()
        if not (_backlog and _writing.acquire(blocking=False)):
            return
