"""The state of a run and of its steps, as users see them."""

from __future__ import annotations

import json
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal, cast

from ..core.errors import Failure
from ..core.messages import ENDED, JobState
from ..core.records import load
from ..core.times import to_datetime
from ..storage.base import Store
from .graph import Graph
from .reading import read
from .record import StepRecord, job_id

StepState = Literal["pending", "awaiting", "skipped", JobState]
RunEnd = Literal["succeeded", "failed", "cancelled"]
RunState = Literal["running", RunEnd]


@dataclass(frozen=True)
class StepStatus:
    state: StepState
    """``pending``, ``awaiting`` its event, ``skipped``, or the state of its job."""
    after: tuple[str, ...] = ()
    job_id: str | None = None
    failure: Failure | None = None
    cause: str | None = None
    """For a skipped step, the step above it that did not succeed."""
    wait_for: str | None = None
    deadline: datetime | None = None


@dataclass(frozen=True)
class RunStatus:
    id: str
    workflow: str
    state: RunState
    started: datetime
    ended: datetime | None
    steps: dict[str, StepStatus] = field(repr=False)
    """By name, parents first."""

    @property
    def done(self) -> bool:
        return self.state != "running"

    @property
    def states(self) -> dict[str, StepState]:
        return {name: step.state for name, step in self.steps.items()}


def status_of(store: Store, run_id: str) -> RunStatus:
    graph = Graph.loads(read(store, run_id, ["graph"])[1][0])
    places = range(len(graph.names))
    run, parts = read(store, run_id, [f"{part}:{place}" for place in places for part in ("step", "job", "failure")])
    steps: dict[str, StepStatus] = {}
    for name, parents, record, job, failure in zip(
        graph.names, graph.parents, parts[::3], parts[1::3], parts[2::3], strict=True
    ):
        step, after = load(StepRecord, json.loads(record)), tuple(graph.names[parent] for parent in parents)
        state, cause = job if step.state == "launched" else step.state, None
        if state == "pending":
            cause = next(filter(None, (_blocker(parent, steps[parent], run.stopped) for parent in after)), None)
            state = "skipped" if cause else "cancelled" if run.stopped else state
        steps[name] = StepStatus(
            cast(StepState, state),
            after,
            job_id(run.id, step.place) if step.state == "launched" or step.attempt else None,
            load(Failure, json.loads(failure)) if failure else None,
            cause,
            step.wait_for,
            to_datetime(step.deadline) if step.deadline else None,
        )
    ended = to_datetime(run.ended) if run.ended else None
    return RunStatus(run.id, run.name, cast(RunState, run.state), to_datetime(run.created), ended, steps)


def _blocker(name: str, step: StepStatus, stopped: bool) -> str | None:
    """The step to blame, if this one keeps its children from running. A run's own cancelling is no step's fault."""
    blocks = step.state in ENDED and step.state != "succeeded" and not (stopped and step.state == "cancelled")
    return name if blocks else step.cause
