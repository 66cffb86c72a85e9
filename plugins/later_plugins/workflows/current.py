"""What a step can see of its run."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator, Mapping
from functools import cached_property
from typing import Any

from ..core import resultjson
from ..core.hosts import default_host
from ..core.text import suggest
from ..jobs.running import running
from ..storage.base import Store, retry_forever
from ..storage.current import Runtime
from ..streams.event import Event
from .graph import Graph
from .reading import read
from .run import WorkflowRun


class CurrentStep:
    """The step that this job is. Each attribute is read from the store at its first use."""

    def __init__(self, store: Store, owner: Mapping[str, Any]) -> None:
        self.name: str = owner["key"]
        self.run = WorkflowRun(owner["id"])._in(Runtime(store, default_host()))
        self._store, self._place = store, owner["place"]

    def __repr__(self) -> str:
        return f"<step {self.name} of the run {self.run.id}>"

    @cached_property
    def inputs(self) -> Any:
        """What the run was started with."""
        return json.loads(self._part("inputs"))

    @cached_property
    def results(self) -> Mapping[str, Any]:
        """What this step's ancestors returned, by name."""
        graph = Graph.loads(self._part("graph"))
        return _Results(self.name, {graph.names[place]: place for place in graph.ancestors(self._place)}, self._part)

    @cached_property
    def event(self) -> Event | None:
        """The event that this step waited for."""
        kind = json.loads(self._part(f"step:{self._place}")).get("wait_for")
        return Event.load(self._part(f"event:{kind}")) if kind else None

    def _part(self, name: str) -> str:
        return retry_forever(lambda: read(self._store, self.run.id, [name]))[1][0]


class _Results(Mapping[str, Any]):
    """Fetches a result when it is asked for, since a step seldom wants all that are above it."""

    def __init__(self, step: str, places: Mapping[str, int], part: Callable[[str], str]) -> None:
        self._step, self._places, self._part = step, places, part
        self._fetched: dict[str, Any] = {}

    def __getitem__(self, key: str | int) -> Any:
        if (name := str(key).strip()) not in self._places:
            hint = suggest(name, self._places) or ": name it in after="
            raise KeyError(f"{name!r} is not an ancestor of the step {self._step!r}{hint}")
        if name not in self._fetched:
            self._fetched[name] = resultjson.decode(self._part(f"result:{self._places[name]}"))
        return self._fetched[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._places)

    def __len__(self) -> int:
        return len(self._places)

    def __repr__(self) -> str:
        return repr(dict(self))


def current_step() -> CurrentStep | None:
    """In a step's job, the step. Anywhere else, ``None``."""
    job = running.get()
    owner = job and job.owned_by("step")
    return CurrentStep(job.store, owner) if job and owner else None
