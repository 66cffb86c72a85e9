"""Records what a store answers, in a form in which two kinds of store can be compared."""

import dataclasses
import json
from collections.abc import Iterator
from itertools import groupby

from later_plugins.jobs.record import NEVER
from later_plugins.jobs.replies import Stepped

_DEFAULT = ("state", "pending")
"""A step with no state is pending. Only the Lua writes that out."""


def plain(value):
    """As JSON-like data. Lua has no ``None`` in a table and one kind of empty table, so empty fields are left out."""
    if isinstance(value, Stepped) or dataclasses.is_dataclass(value):
        value = vars(value)
    if isinstance(value, dict):
        fields = ((name, plain(field)) for name, field in value.items() if name != "store")
        return {name: field for name, field in fields if field and (name, field) != _DEFAULT}
    if isinstance(value, list | tuple):
        return list(map(plain, value))
    if isinstance(value, str) and value.startswith(("{", "[")):
        return [plain(json.loads(line)) for line in value.splitlines()]
    if isinstance(value, int) and value > NEVER // 2:
        return "never"
    return value


def in_order(step, reply):
    """Sorts what a store may give in any order, so that its caller also goes on in the same way."""
    if isinstance(reply, Iterator):
        return sorted(reply, key=repr)
    if step == "status" and isinstance(reply, dict) and "windows" in reply:
        reply["windows"] = sorted(reply["windows"], key=lambda window: sorted(window.items()))
    if step == "workers":
        return sorted(reply, key=lambda worker: worker.id)
    if step == "describe" and reply:
        reply["groups"] = sorted(reply["groups"], key=lambda group: group["record"]["name"])
    if step == "look":  # only schedules that are due in the same millisecond change places
        runs = groupby(reply.due, key=lambda due: due[0].next)
        reply.due[:] = [due for _, run in runs for due in sorted(run, key=lambda due: due[0].terms.id)]
    return reply


class Recorded:
    """One feature's part of a store, whose every reply is added to ``trace``."""

    def __init__(self, part, trace):
        self._part, self._trace = part, trace

    def __getattr__(self, name):
        def step(*args, **kwargs):
            reply = getattr(self._part, name)(*args, **kwargs)
            reply = in_order(name, reply)
            self._trace.append((name, plain(reply)))
            return reply

        return step


class Disagreement(BaseException):
    """Not an ``Exception``, which a pump would log and carry on from."""


class Trace(list):
    """Pairs of a step's name and its reply."""

    def __init__(self, expected=None):
        self._expected = expected

    def append(self, entry):
        if self._expected and (found := list(differences(entry, self._expected[len(self)]))):
            operation = next((name for kind, name in reversed(self) if kind == "operation"), "the setup")
            raise Disagreement(f"at reply {len(self)}, to {entry[0]} in {operation}: {found}")
        super().append(entry)


def record(store, monkeypatch, trace):
    part = store.part

    def recorded(**kinds):
        """What is made in one way for every store is no port of anything."""
        return Recorded(part(**kinds), trace) if len(set(kinds.values())) > 1 else part(**kinds)

    monkeypatch.setattr(store, "part", recorded)


def differences(got, expected, path=""):
    """Where two plain values differ, as lines to read."""
    if isinstance(got, dict) and isinstance(expected, dict):
        for name in sorted(got | expected):
            yield from differences(got.get(name), expected.get(name), f"{path}.{name}")
    elif isinstance(got, list | tuple) and isinstance(expected, list | tuple) and len(got) == len(expected):
        for index, pair in enumerate(zip(got, expected, strict=True)):
            yield from differences(*pair, f"{path}[{index}]")
    elif got != expected:
        yield f"{path}: {got!r} where the other store gave {expected!r}"
