"""Pays for a job's start and finish by leaving out round trips of RQ's that tell Redis nothing new."""

from __future__ import annotations

import time
from datetime import datetime, timezone
from typing import TYPE_CHECKING, Any

from rq.worker import WorkerStatus

if TYPE_CHECKING:
    _Worker = Any
else:
    _Worker = object


class ThriftMixin(_Worker):  # type: ignore[misc]
    _later_draining = False
    """The last look at the queues found a job, so the next will not block."""
    _later_heartbeat = 0.0

    def heartbeat(self, timeout: int | None = None, pipeline: Any = None) -> None:
        """RQ sends three for each job, beside the job's own. One a second is enough, and one before it blocks."""
        if timeout is None and pipeline is None:
            if self._later_draining and time.monotonic() < self._later_heartbeat + 1:
                return
            self._later_heartbeat = time.monotonic()
        super().heartbeat(timeout, pipeline)

    def set_state(self, state: Any, pipeline: Any = None) -> None:
        if self._later_draining and state == WorkerStatus.IDLE:  # Redis hears of it once the queues are found empty
            self._state = state
        else:
            super().set_state(state, pipeline)

    def handle_execution_ended(self, job: Any, *args: Any, **kwargs: Any) -> None:
        """RQ buys time here for callbacks, which a job that has just begun and has none does not need."""
        now = datetime.now(timezone.utc)
        brief = job.started_at and (now - job.started_at).total_seconds() < 1
        if brief and not (job._success_callback_name or job._failure_callback_name):
            job.ended_at = now
        else:
            super().handle_execution_ended(job, *args, **kwargs)
