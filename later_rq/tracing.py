"""Puts the sender's trace on a limited job that is enqueued in RQ's own way, for which RQ has no hook."""

from __future__ import annotations

import functools
from typing import Any

import rq

from later_plugins.core.tracing import carried, tracer_provider

from .host import process


def trace_limited_jobs() -> None:
    create = rq.Queue.create_job
    if hasattr(create, "later_traces"):
        return

    @functools.wraps(create)
    def create_job(*args: Any, **kwargs: Any) -> Any:
        job = create(*args, **kwargs)
        if tracer_provider() and job.func_name in process.limited:
            job.meta = dict(carried(job.meta))
        return job

    vars(create_job)["later_traces"] = True
    rq.Queue.create_job = create_job  # type: ignore[method-assign]
