"""What a spawned work horse needs from its parent. RQ 2 needs the horse too: its own is always a stock worker."""

from __future__ import annotations

import json
import os
import sys
from dataclasses import asdict
from typing import Any

import redis

from later_plugins.core.ids import nonce
from later_plugins.core.messages import Ticket
from later_plugins.jobs.attempts import Verdict
from later_plugins.runtime.arrival import Start

from .endings import Abort
from .gate import AdmittedJob
from .internals import Execution, import_attribute
from .record_ref import RecordRef

_VARIABLE = "LATER_RQ_HORSE"
_HANDOVER = "LATER_RQ_START"


def handover(job: Any) -> dict[str, str]:
    """The variable that tells the horse what the gate has left on its job."""
    start = job.later_admission.start if hasattr(job, "later_admission") else None
    abort = asdict(job.later_abort) if hasattr(job, "later_abort") else None
    return {_HANDOVER: json.dumps([getattr(job, "later_token", nonce()), start and asdict(start), abort])}


def take_handover(job: Any) -> None:
    job.later_token, found, abort = json.loads(os.environ.pop(_HANDOVER, "null")) or (nonce(), None, None)
    if abort:
        job.later_abort = Abort(Ticket(**abort["ticket"]), abort["reason"], abort["successes"])
    if found:
        start = Start(Ticket(**found["ticket"]), found["token"], Verdict(**found["verdict"]), found["asked"])
        job.later_admission = AdmittedJob(RecordRef.read(job), start)


def _name(value: Any) -> str:
    return f"{value.__module__}.{value.__qualname__}" if isinstance(value, type) else str(value.__name__)


def spawn_horse(worker: Any, job: Any, queue: Any) -> int:
    pool = worker.connection.connection_pool
    plain = {name: value for name, value in pool.connection_kwargs.items() if isinstance(value, str | int | float)}
    classes = [type(worker), worker.job_class, worker.queue_class, worker.serializer, pool.connection_class]
    brief = [list(map(_name, classes)), plain, worker.key, job.id, queue.name, worker.execution.id]
    # In the environment, since the connection's password must not show in the list of processes.
    variables = {_VARIABLE: json.dumps(brief), "RQ_WORKER_ID": worker.name, "RQ_JOB_ID": job.id}
    code = f"import sys; sys.path[:] = {sys.path!r}; import {__name__} as horse; horse.main()"
    return os.posix_spawn(sys.executable, [sys.executable, "-c", code], os.environ | variables, setpgroup=0)


def main() -> None:
    names, options, worker_key, job_id, queue_name, execution_id = json.loads(os.environ.pop(_VARIABLE))
    classes: list[Any] = [import_attribute(name) if "." in name else __import__(name) for name in names]
    worker_class, job_class, queue_class, serializer, connection_class = classes
    connection = redis.Redis(connection_pool=redis.ConnectionPool(connection_class, **options))
    shared = {"connection": connection, "serializer": serializer}
    worker = worker_class.find_by_key(worker_key, job_class=job_class, queue_class=queue_class, **shared)
    worker.execution = Execution.fetch(execution_id, job_id, connection)
    worker.main_work_horse(job_class.fetch(job_id, **shared), queue_class(queue_name, job_class=job_class, **shared))
