"""The shape of a workflow: its steps' names, and which come after which."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter

from ..core.errors import ConfigurationError
from ..core.records import load
from ..core.text import suggest


@dataclass(frozen=True)
class Graph:
    """A step's place is its index in both lists. Parents come before their children."""

    names: list[str]
    parents: list[list[int]]

    @classmethod
    def of(cls, workflow: str, after: Mapping[str, Sequence[str]]) -> Graph:
        if not after:
            raise ConfigurationError(f"the workflow {workflow!r} has no steps: add one with .step(name, call)")
        for name, parents in after.items():
            for parent in parents:
                if parent not in after:
                    hint = "; give several as a list" if "," in parent else suggest(parent, after)
                    raise ConfigurationError(
                        f"the step {name!r} comes after {parent!r}, which the workflow {workflow!r} does not have{hint}"
                    )
        names = _in_order(workflow, after)
        places = {name: place for place, name in enumerate(names)}
        return cls(names, [[places[parent] for parent in after[name]] for name in names])

    @classmethod
    def loads(cls, text: str) -> Graph:
        return load(cls, json.loads(text))

    def children(self) -> list[list[int]]:
        found: list[list[int]] = [[] for _ in self.names]
        for place, parents in enumerate(self.parents):
            for parent in parents:
                found[parent].append(place)
        return found

    def ancestors(self, place: int) -> list[int]:
        found = set(self.parents[place])
        for earlier in reversed(range(place)):
            if earlier in found:
                found.update(self.parents[earlier])
        return sorted(found)


def _in_order(workflow: str, after: Mapping[str, Sequence[str]]) -> list[str]:
    """The order of declaring, if that puts parents first."""
    declared = {name: index for index, name in enumerate(after)}
    if all(declared[parent] < declared[name] for name, parents in after.items() for parent in parents):
        return list(after)
    try:
        return list(TopologicalSorter(after).static_order())
    except CycleError as error:
        cycle = " -> ".join(map(repr, error.args[1]))
        raise ConfigurationError(f"the workflow {workflow!r} has a cycle: {cycle}") from None
