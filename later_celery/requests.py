"""The outcomes that only a worker's main process sees."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from celery.exceptions import TimeLimitExceeded
from celery.worker import state

from later_plugins.core.errors import Failure
from later_plugins.core.messages import Outcome
from later_plugins.jobs.leases import Lease
from later_plugins.runtime.reports import report, report_unstarted
from later_plugins.storage.current import current_store

from .envelope import PART_HEADER, Stamp
from .host import host_of

if TYPE_CHECKING:
    _Request = Any
else:
    _Request = object


class Reporting(_Request):  # type: ignore[misc]
    """Goes in front of a task's request class. Celery may tell of one ending twice; the first word counts."""

    _later_reported = False
    _later_loss: Failure | None = None

    def reject(self, requeue: bool = False) -> None:
        if requeue and not self.acknowledged:
            self._report(Outcome("returned", failure=self._later_loss))  # before the broker can deliver it again
        super().reject(requeue)

    def on_failure(self, exc_info: Any, send_failed_event: bool = True, return_ok: bool = False) -> Any:
        error = getattr(exc_info.exception, "exc", exc_info.exception)
        if not return_ok:
            self._later_loss = Failure.of(error, exc_info.traceback)
        try:
            return super().on_failure(exc_info, send_failed_event, return_ok)
        finally:
            if not return_ok:  # otherwise the child saw it, and has said so
                self._report(Outcome("failed", failure=self._later_loss))

    def on_timeout(self, soft: bool, timeout: float) -> None:
        try:
            super().on_timeout(soft, timeout)
        finally:
            if not soft:
                self._report(Outcome.failed(TimeLimitExceeded(timeout)))

    def _retry_worker_lost(self, exc: BaseException, exc_info: Any) -> bool:
        retried = bool(super()._retry_worker_lost(exc, exc_info))
        if retried:
            self._report(Outcome("retrying", failure=Failure.of(exc)))
        return retried

    def _announce_cancelled(self, *args: Any, **kwargs: Any) -> None:
        self._report(Outcome("returned"))
        super()._announce_cancelled(*args, **kwargs)

    def _announce_revoked(self, reason: str, terminated: bool, signum: object, expired: bool) -> None:
        failure = Failure("Expired" if expired else "Cancelled", f"Celery discarded the task as {reason}")
        self._report(Outcome("expired" if expired else "cancelled", failure=failure))
        super()._announce_revoked(reason, terminated, signum, expired)

    def _report(self, outcome: Outcome) -> None:
        if self._later_reported:
            return
        self._later_reported = True
        if stamp := Stamp.read(self.request_dict, self.id):
            report(host_of(self.app), stamp.ticket, stamp.token, outcome)
        if outcome.state not in ("returned", "retrying") and (part_of := self.request_dict.get(PART_HEADER)):
            report_unstarted(host_of(self.app), part_of, outcome)


def held_leases() -> Iterator[Lease]:
    """The tracked jobs that this worker has reserved or is running."""
    while True:
        try:
            requests = [*state.reserved_requests, *state.active_requests]
            break
        except RuntimeError:  # the main thread changed a set meanwhile
            continue
    for request in requests:
        if stamp := Stamp.read(request.request_dict, request.id):
            yield current_store(host_of(request.app)), stamp.ticket.id, stamp.token
