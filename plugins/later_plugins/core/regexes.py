"""Regular expressions that are compiled at first use. A long one takes as long to compile as a module does to load."""

from __future__ import annotations

import re
from typing import Any, cast


class _Regex:
    def __init__(self, pattern: str, flags: int) -> None:
        self._pattern, self._flags = pattern, flags

    def __getattr__(self, name: str) -> Any:
        found = vars(self)[name] = getattr(self.compiled(), name)
        return found

    def compiled(self) -> re.Pattern[str]:
        if "_compiled" not in vars(self):
            self._compiled = re.compile(self._pattern, self._flags)
        return self._compiled


_all: list[_Regex] = []


def regex(pattern: str, flags: int = 0) -> re.Pattern[str]:
    """For a module's constant."""
    _all.append(made := _Regex(pattern, flags))
    return cast("re.Pattern[str]", made)


def compile_all() -> None:
    for each in _all:
        each.compiled()
