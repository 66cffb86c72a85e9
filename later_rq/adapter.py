"""RQ as a whole, as the rest of the library finds it."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, Any

import rq

from later_plugins.core.adapters import register
from later_plugins.core.errors import ConfigurationError
from later_plugins.core.host_api import Adapter

from .host import RQHost, current_host, process
from .internals import as_current_job
from .tracing import trace_limited_jobs

if TYPE_CHECKING:
    from later_plugins.core.drivers import Driver, Sandbox


class RQAdapter(Adapter):
    name = "rq"

    def default(self) -> RQHost:
        return current_host()

    def thread_state(self) -> AbstractContextManager[None]:
        return as_current_job(rq.get_current_job())

    def attach(self, target: object, room: object) -> bool:
        if inspect.isfunction(target) and "<" not in target.__qualname__:
            process.limited.add(f"{target.__module__}.{target.__qualname__}")
            trace_limited_jobs()
        return False

    def current_job_id(self) -> str | None:
        job = rq.get_current_job()
        return f"{job.id}~~{job.created_at.timestamp()}" if job else None

    def running_body(self) -> Callable[..., Any] | None:
        job = rq.get_current_job()
        return job.func if job else None

    def runs_ungated(self, function: Callable[..., Any]) -> bool:
        job = rq.get_current_job()
        if job is None or job.worker_name == "sync" or hasattr(job, "later_token"):
            return False
        if job.get_status(refresh=False) != "started":  # it is being performed by hand
            return False
        running: Any = job.func
        if inspect.unwrap(getattr(running, "__func__", running)) is inspect.unwrap(function):
            raise ConfigurationError(
                f"{job.func_name} has a waiting room, and this worker cannot keep its limit: start it with "
                "`rq worker -w later_rq.Worker`, or add later_rq.WorkerMixin to your worker class"
            )
        return True

    def driver(self, sandbox: Sandbox) -> Driver:
        from .testing import RQDriver

        return RQDriver(sandbox)


adapter = RQAdapter()
register(adapter)
