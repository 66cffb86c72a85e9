"""Records what a store answers, in a form in which two kinds of store can be compared."""

import dataclasses
import json
from collections.abc import Iterator

from later_plugins.jobs.record import NEVER
from later_plugins.jobs.store import Reply


def plain(value):
    """As JSON-like data. Lua has no ``None`` in a table and one kind of empty table, so empty fields are left out."""
    if isinstance(value, Reply) or dataclasses.is_dataclass(value):
        value = vars(value)
    if isinstance(value, dict):
        fields = ((name, plain(field)) for name, field in value.items() if name != "store")
        return {name: field for name, field in fields if field}
    if isinstance(value, list | tuple):
        return list(map(plain, value))
    if isinstance(value, str) and value.startswith(("{", "[")):
        return [plain(json.loads(line)) for line in value.splitlines()]
    if isinstance(value, int) and value > NEVER // 2:
        return "never"
    return value


class Recorded:
    """One feature's part of a store, whose every reply is added to ``trace``."""

    def __init__(self, part, trace):
        self._part, self._trace = part, trace

    def __getattr__(self, name):
        def step(*args, **kwargs):
            reply = getattr(self._part, name)(*args, **kwargs)
            if isinstance(reply, Iterator):
                reply = sorted(reply, key=repr)
            if name == "status" and isinstance(reply, dict) and "windows" in reply:  # one for each rule, in no order
                reply["windows"] = sorted(reply["windows"], key=lambda window: sorted(window.items()))
            self._trace.append((name, plain(reply)))
            return reply

        return step


def record(store, monkeypatch):
    trace, part = [], store.part

    def recorded(*, redis, sqlite):
        found = part(redis=redis, sqlite=sqlite)
        return found if redis is sqlite else Recorded(found, trace)  # what both kinds share takes no step

    monkeypatch.setattr(store, "part", recorded)
    return trace


def differences(lua, python, path=""):
    """Where two plain values differ, as lines to read."""
    if isinstance(lua, dict) and isinstance(python, dict):
        for name in sorted(lua | python):
            yield from differences(lua.get(name), python.get(name), f"{path}.{name}")
    elif isinstance(lua, list | tuple) and isinstance(python, list | tuple) and len(lua) == len(python):
        for index, pair in enumerate(zip(lua, python, strict=True)):
            yield from differences(*pair, f"{path}[{index}]")
    elif lua != python:
        yield f"{path}: {lua!r} in Lua, {python!r} in Python"
