"""Lua scripts, put together from files."""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Iterable
from functools import cached_property
from pathlib import Path

_LUA = Path(__file__).parent / "lua"


class Script:
    """One atomic step: the prelude, shared libraries, then a body whose return value becomes a JSON reply."""

    def __init__(self, body: Path, libraries: Callable[[], Iterable[Path | str]] = tuple) -> None:
        self.name = body.stem
        self._body = body
        self._libraries = libraries

    @cached_property
    def source(self) -> str:
        parts = (_LUA / "prelude.lua", *self._libraries())
        head = [part if isinstance(part, str) else part.read_text("utf-8") for part in parts]
        body = f"local function body()\n{self._body.read_text('utf-8')}end"
        return "\n".join([*head, body, (_LUA / "epilogue.lua").read_text("utf-8")])

    @cached_property
    def sha(self) -> str:
        return hashlib.sha1(self.source.encode(), usedforsecurity=False).hexdigest()


IDENTIFY = Script(_LUA / "identify.lua")
