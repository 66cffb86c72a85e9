"""Tasks whose own ``Strategy`` keeps their messages from the pool, as celery-batches does."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import celery

from later_plugins.core.errors import ConfigurationError
from later_plugins.core.messages import Outcome
from later_plugins.jobs.leases import leases
from later_plugins.runtime.announcing import unseen_failure
from later_plugins.runtime.attempt import completion_of, kept_result
from later_plugins.runtime.runtime import WorkerRuntime

from .slots import Deliver
from .tracking import Tracking


def has_own_strategy(task: Any) -> bool:
    return bool(task.Strategy != celery.Task.Strategy)


def uses_the_pool(task: Any, consumer: Any, make_strategy: Callable[[Any], object]) -> bool:
    """A strategy that builds on Celery's asks the consumer where to hand its requests, as it is made."""
    if not has_own_strategy(task):
        return True
    asked_for: set[str] = set()

    class Watched:
        def __getattr__(self, name: str) -> Any:
            asked_for.add(name)
            return getattr(consumer, name)

        def __setattr__(self, name: str, value: object) -> None:
            setattr(consumer, name, value)

    make_strategy(Watched())
    return "on_task_request" in asked_for


def hand_to_strategy(runtime: WorkerRuntime, task: Any, tracking: Tracking, deliver: Deliver) -> None:
    """Such a strategy tells only when it has taken a message on, so that is where the job's record ends."""
    start = tracking.start
    lease = (runtime.store, tracking.ticket.id, tracking.token)

    def end(outcome: Outcome, value: str | None = None) -> None:
        leases.drop(lease)
        runtime.report(completion_of(tracking.ticket, tracking.token, outcome, value))

    def settled(_log: object = None, _errors: object = None, requeue: bool | None = None) -> None:
        if requeue is None:
            end(*kept_result(None))
        else:
            end(Outcome("returned" if requeue else "cancelled"))

    leases.hold(lease)
    try:
        if start and start.verdict.owner and (kind := start.verdict.owner["kind"]) != "schedule":
            raise ConfigurationError(
                f"{task.name} has its own Strategy, which does not tell how a job ends, and a {kind} needs to know: "
                "give it an ordinary task that sends this one"
            )
        deliver(settled)
    except Exception as error:
        leases.drop(lease)
        runtime.report(unseen_failure(tracking.ticket, tracking.token, Outcome.failed(error)))
