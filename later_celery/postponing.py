"""How a task leaves Celery's tracer when it is not to run now, and has not failed."""

from __future__ import annotations

import os
from contextlib import suppress
from typing import Any

from celery import states
from celery.exceptions import Ignore

from later_plugins.jobs.attempts import Verdict


class Postponed(Ignore):
    """The job has gone back to the store, and will start again."""


def leaving(task: Any, request: Any, verdict: Verdict) -> Ignore:
    """The exception to raise. A job that waits again is no longer shown as started."""
    if verdict.action != "park":
        return Ignore()
    if task.track_started:
        with suppress(Exception):  # the job is parked, and must not fail for the sake of its backend
            meta = task.backend.get_task_meta(request.id, cache=False)
            ours = {"pid": os.getpid(), "hostname": request.hostname}  # another worker may have started it since
            if (meta["status"], meta["result"]) == (states.STARTED, ours):
                task.backend.store_result(request.id, None, states.PENDING, request=request)
    return Postponed(f"the job is {verdict.state}")
