"""Declaring a workflow, and starting a run of it."""

from __future__ import annotations

import logging
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date
from typing import Any
from uuid import uuid4

from ..core import jsonvalue
from ..core.call_types import AnyCall
from ..core.calls import Call, as_call
from ..core.durations import Duration, milliseconds
from ..core.errors import ConfigurationError, SerializationError
from ..core.records import compact, to_json
from ..core.settings import settings
from ..core.text import check_name
from ..core.times import instant, looks_like_time
from ..core.zones import zone
from ..jobs.drafting import draft
from ..jobs.no_worker import no_worker_warning
from ..jobs.publishing import publish
from ..storage.current import Runtime, current_store, uses
from ..storage.senders import async_form
from ..streams.patterns import check_type
from .graph import Graph
from .record import RunRecord, StepRecord, job_id
from .run import WorkflowRun, change
from .store import workflow_store

log = logging.getLogger("later")

MAX_STEPS = 1_000
MAX_LINKS = 20_000
MAX_BYTES = 16 * 1024 * 1024


@dataclass(frozen=True)
class _Step:
    call: Call
    after: tuple[str, ...]
    wait_for: str | None
    delay: int | None
    lifetime: int | None
    deadline: object
    """A time, whose zone may not be known until the run starts."""

    def record(self, place: int) -> StepRecord:
        deadline = None
        if self.deadline is not None:
            name = settings().timezone or self.call.host.timezone
            deadline = instant(self.deadline, "deadline", zone(name) if name else None)
        times = {"delay": self.delay, "lifetime": self.lifetime, "deadline": deadline}
        return StepRecord(place, len(self.after) or 1, "pending", self.wait_for, **times)


class Workflow:
    """Named steps, each a job that runs once its parents have succeeded. ``keep`` is how long an ended run stays."""

    def __init__(self, name: str, *, keep: Duration = "30d") -> None:
        self.name = check_name(name, "a workflow's name").strip()
        self._keep = milliseconds(keep, "keep", positive=True)
        self._steps: dict[str, _Step] = {}
        self._links = 0

    def __repr__(self) -> str:
        return f"<Workflow {self.name}>"

    def step(
        self,
        name: str | int,
        call: AnyCall[Any],
        *,
        after: str | int | Iterable[str | int] | None = None,
        delay: Duration | None = None,
        wait_for: str | None = None,
        deadline: Duration | date | None = None,
    ) -> str:
        """Add a step, and return its name for use in another's ``after``.

        It starts once its parents have succeeded, ``delay`` has passed since then, and an event of the type
        ``wait_for`` has come for the run. ``deadline`` is the latest that it may start: a time, or a duration from
        the end of its delay.
        """
        name = _step_name(name)
        if name in self._steps:
            raise ConfigurationError(f"the workflow {self.name!r} already has a step named {name!r}")
        given = after if isinstance(after, Iterable) and not isinstance(after, str) else [after]
        parents = () if after is None else tuple(dict.fromkeys(map(_step_name, given)))
        if len(self._steps) >= MAX_STEPS or self._links + len(parents) > MAX_LINKS:
            raise ConfigurationError(
                f"the step {name!r} takes the workflow {self.name!r} past {MAX_STEPS:,} steps or {MAX_LINKS:,} links "
                "between them: use a Batch for wide work"
            )
        timed = looks_like_time(deadline)
        self._steps[name] = _Step(
            as_call(call),
            parents,
            None if wait_for is None else _event_type(wait_for),
            None if delay is None else milliseconds(delay, "delay") or None,
            None if deadline is None or timed else milliseconds(deadline, "deadline", positive=True),
            deadline if timed else None,
        )
        self._links += len(parents)
        return name

    def start(self, inputs: Any = None) -> WorkflowRun:
        """Check the graph, store it with ``inputs`` (JSON), and send the steps that have no parent."""
        graph = Graph.of(self.name, {name: step.after for name, step in self._steps.items()})
        hosts = {name: self._steps[name].call.settled().host for name in graph.names}
        host = min(hosts.values(), key=lambda each: each.last_resort)
        store = current_store(host)
        for name, other in hosts.items():
            if not (other is host or other.last_resort or uses(other, store)):
                raise ConfigurationError(
                    f"the step {name!r} belongs to an app with another store than {store.location}, where the "
                    "workflow is kept: give the apps one store, with configure(store=) or LATER_URL"
                )
        run = RunRecord(str(uuid4()), self.name, len(graph.names), self._keep)
        parts = self._parts(run.id, graph) | {"inputs": jsonvalue.encode({} if inputs is None else inputs, "inputs")}

        reply = workflow_store(store).start(run, parts, claim=host.broker)
        publish(store, host, reply.outgoing)
        if reply.result["more"] or host.eager:
            change(store, host, run.id, None)
        if not host.eager and (warning := no_worker_warning(store, host.broker)):
            log.warning("%s", warning)
        return WorkflowRun(run.id)._in(Runtime(store, host))

    start_async = async_form(start)

    def _parts(self, run_id: str, graph: Graph) -> dict[str, str]:
        lists = {f"below:{place}": children for place, children in enumerate(graph.children()) if children}
        parts, size = {"graph": to_json(vars(graph))}, 0
        for place, name in enumerate(graph.names):
            step, owner = self._steps[name], {"kind": "step", "id": run_id, "place": place, "key": name}
            job = draft(
                step.call.settled(), job_id(run_id, place), owner=owner, keeps_result=True, short_retention=True
            )
            if (size := size + len(job["payload"])) > MAX_BYTES:
                raise SerializationError(
                    f"the arguments of the workflow {self.name!r} pass {MAX_BYTES:,} bytes at the step {name!r}: "
                    "pass references"
                )
            parts[f"draft:{place}"], parts[f"step:{place}"] = to_json(job), to_json(compact(step.record(place)))
            for group in ("all", not step.after and "roots", step.wait_for and f"waiters:{step.wait_for}"):
                if group:
                    lists.setdefault(group, []).append(place)
        return parts | {name: to_json(places) for name, places in lists.items()}


def _step_name(value: object) -> str:
    return check_name(value, "a step's name").strip()


def _event_type(value: str) -> str:
    if isinstance(value, str) and "*" in value:
        raise ConfigurationError(f"wait_for={value!r} must be one type of event, without a wildcard")
    return check_type(value)
