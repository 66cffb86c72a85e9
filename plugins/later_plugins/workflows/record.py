"""What a store keeps of a run. Times are in milliseconds.

Beside its record a run has *parts*, which are named pieces of JSON. A step is known by its *place* in the graph.

====================================  ==========================================================================
``graph``, ``inputs``                 the steps' names and parents, and what the run was started with
``all``, ``roots``, ``below:<place>``  lists of places: every step, those without parents, and a step's children
``waiters:<type>``                    the places of the steps that wait for this type of event
``heard:<type>``, ``event:<type>``    when that event came, or will come, and the event itself
``step:<place>``, ``draft:<place>``   a ``StepRecord``, and its job until it has succeeded
``result:<place>``                    what it returned; or ``failure:<place>``, why it did not
``job:<place>``                       not stored: reads as the state of the step's job
====================================  ==========================================================================

What one change means for many steps is noted as *chores*, of which a store's step does a bounded share: ``release``
(a parent has succeeded), ``review`` (an event came, or the run was cancelled) and ``retry``.
"""

from __future__ import annotations

from dataclasses import dataclass


@dataclass
class RunRecord:
    id: str
    name: str
    total: int
    keep: int
    created: int = 0
    ended: int | None = None
    """Set while no step is live and no chore is left."""
    stopped: bool = False
    todo: int = 0
    live: int = 0
    succeeded: int = 0
    failed: int = 0
    cancelled: int = 0

    @property
    def state(self) -> str:
        if self.ended is None:
            return "running"
        if self.succeeded == self.total:
            return "succeeded"
        return "failed" if self.failed and not self.stopped else "cancelled"


@dataclass
class StepRecord:
    """A step below one that failed stays ``pending``. Readers call it skipped, so a retry has nothing to undo."""

    place: int
    left: int
    """The parents that have not succeeded. The run's start counts as the parent of a step that has none."""
    state: str = "pending"
    """Then ``awaiting`` its event, ``launched`` as a job, and one of a job's four ends."""
    wait_for: str | None = None
    delay: int | None = None
    lifetime: int | None = None
    deadline: int | None = None
    ready: int | None = None
    """When its last parent succeeded."""
    ended: int | None = None
    attempt: int | None = None
    """Where its job's attempts go on from, once it has had a job."""


def job_id(run_id: str, place: int) -> str:
    """A step keeps one job id through every retry, and so keeps its journal."""
    return f"{run_id}-{place}"
