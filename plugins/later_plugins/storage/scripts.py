"""Lua scripts, put together from files."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Callable, Iterable
from functools import cached_property
from pathlib import Path

_LUA = Path(__file__).parent / "lua"
_HEADER = re.compile(r"^-- Full Redis:(.*)$", re.MULTILINE)
_FIRST_WRITE = {None: "refuse_if_full()", "frees": "allow_if_full()", "reads": "", "decides": ""}


class Script:
    """One atomic step: the prelude, shared libraries, then a body whose return value becomes a JSON reply.

    A full Redis refuses it whole, unless the body has one of these lines:

    - ``-- Full Redis: reads``: it runs, also on a server that refuses every write.
    - ``-- Full Redis: frees``: it runs, and all of its writes go through.
    - ``-- Full Redis: decides``: before any write, the body calls ``allow_if_full()`` or ``refuse_if_full()``.
    """

    def __init__(self, body: Path, libraries: Callable[[], Iterable[Path | str]] = tuple) -> None:
        self.name = body.stem
        self._body = body
        self._libraries = libraries

    @cached_property
    def when_full(self) -> str | None:
        """The word on its ``Full Redis`` line, if it has one."""
        found = _HEADER.search(self._body.read_text("utf-8"))
        word = found[1].strip() if found else None
        if word not in _FIRST_WRITE:
            raise ValueError(f"{self._body} says 'Full Redis: {word}': write reads, frees or decides")
        return word

    @cached_property
    def source(self) -> str:
        parts = (_LUA / "prelude.lua", _FIRST_WRITE[self.when_full], *self._libraries())
        head = [part if isinstance(part, str) else part.read_text("utf-8") for part in parts]
        body = f"local function body()\n{self._body.read_text('utf-8')}end"
        return "\n".join([*head, body, (_LUA / "epilogue.lua").read_text("utf-8")])

    @cached_property
    def sha(self) -> str:
        return hashlib.sha1(self.source.encode(), usedforsecurity=False).hexdigest()


IDENTIFY = Script(_LUA / "identify.lua")
PROBE = Script(_LUA / "probe.lua")
