"""Every name of RQ that we use and it does not promise to keep. A worker checks them as it starts."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import rq
from rq.version import VERSION

from later_plugins.core.internals import Internals

IS_RQ_2 = VERSION.startswith("2.")

_INTERNALS = Internals(
    f"RQ {VERSION}",
    "RQ 2.3 to 3.1",
    {
        "PUBSUB_CHANNEL_TEMPLATE": "rq.command:PUBSUB_CHANNEL_TEMPLATE",
        "WORKERS_SUSPENDED": "rq.suspension:WORKERS_SUSPENDED",
        "Execution": "rq.executions:Execution",
        "import_attribute": "rq.utils:import_attribute",
        "utcformat": "rq.utils:utcformat",
        "WorkerStatus": "rq.worker:WorkerStatus",
        **({"job_stack": "rq.job:_job_stack"} if IS_RQ_2 else {}),
    },
)
_WORKER_HOOKS = (
    "bootstrap dequeue_job_and_maintain_ttl execute_job get_state handle_exception handle_job_failure "
    "handle_job_retry handle_job_success perform_job teardown"
)
_QUEUE_STEPS = "_enqueue_job dequeue_any schedule_job setup_dependencies"


def __getattr__(name: str) -> Any:
    globals()[name] = found = _INTERNALS.load(name)
    return found


def check_worker(worker: Any) -> None:
    """A hook that RQ has dropped would never be called, so ours must not count as having it."""
    own = next(kind for kind in type(worker).__mro__ if kind.__module__.partition(".")[0] == "rq")
    queue, job = rq.Queue(connection=worker.connection), rq.job.Job("check", connection=worker.connection)
    _INTERNALS.check(
        [
            ("Worker", own, f"{_WORKER_HOOKS} cleanup_execution"),
            ("Worker", worker, "_horse_pid _stop_requested _stopped_job_id pubsub_thread"),
            ("Queue", queue, f"{_QUEUE_STEPS} _default_timeout intermediate_queue intermediate_queue_key"),
            ("Job", job, "_args _dependency_ids _failure_callback _handle_failure _instance _result restore"),
        ]
    )


def let_the_command_reach_a_worker() -> None:
    """``rq worker`` first asks whether RQ is suspended, in a transaction, which a full Redis refuses."""
    if hasattr(command := sys.modules.get("rq.cli.workers"), "is_suspended"):
        vars(command)["is_suspended"] = lambda connection: connection.exists(_INTERNALS.load("WORKERS_SUSPENDED"))


@contextmanager
def as_current_job(job: Any) -> Iterator[None]:
    with ExitStack() as undo:
        if job and rq.get_current_job() is not job:  # RQ 2 keeps it by thread, and not in the context
            stack = _INTERNALS.load("job_stack")
            stack.push(job)
            undo.callback(stack.pop)
        yield


def is_stopping(worker: Any) -> bool:
    return bool(worker._stop_requested)


def set_stopping(worker: Any, stopping: bool) -> None:
    worker._stop_requested = stopping


def was_stopped(worker: Any, job: Any) -> bool:
    """By the ``stop-job`` command."""
    return bool(worker._stopped_job_id == job.id)


def set_horse(worker: Any, pid: int) -> None:
    worker._horse_pid = pid


def stop_listening(worker: Any) -> None:
    """RQ wakes its thread before telling it to stop, and then may wait a minute for it."""
    if worker.pubsub_thread:
        worker.pubsub_thread._running.clear()


def result_of(job: Any) -> Any:
    return job._result


def dependency_ids(job: Any) -> list[str]:
    return list(job._dependency_ids)


def record_failure(job: Any, text: str, pipeline: Any) -> None:
    job._handle_failure(text, pipeline=pipeline)


def has_failure_hooks(job: Any) -> bool:
    """Unlike the property, this imports no callback. RQ 2 has no webhooks."""
    return bool(job._failure_callback_name or getattr(job, "webhooks", None))


def forget_failure_callback(job: Any) -> None:
    job._failure_callback = None


def forget_instance(job: Any) -> None:
    """Unlike the property, this leaves what RQ saves as it was."""
    job._instance = None


def lend_arguments(job: Any, args: Any) -> None:
    """Unlike the property, this leaves what RQ saves as it was."""
    job._args = args


def default_timeout(queue: object) -> int | None:
    return getattr(queue, "_default_timeout", None)


def enqueue_unchecked(queue: Any, job: Any) -> None:
    queue._enqueue_job(job)


def replace_writing(queue: Any, write: Callable[..., Any]) -> None:
    """Only newer versions have the second. django-rq would wait for a transaction, which is for ``on_commit`` to do."""
    vars(queue).update(_enqueue_job=write, _enqueue_rate_limited_job=write, _commit_mode="auto")


def withdraw_connection(pool: Any, connection: Any) -> bool:
    """Take a connection out of its pool for good. False if a thread is using it, or redis-py no longer tells."""
    try:
        pool._available_connections.remove(connection)
    except (AttributeError, ValueError):
        return False
    return True


def commit_mode(queue: object) -> str | None:
    """``None`` unless it is django-rq's."""
    return getattr(queue, "_commit_mode", None)


def flask_queues(extension: Any) -> list[Any]:
    """Flask-RQ's queues by name, for each app."""
    return list(extension._queues.values())
