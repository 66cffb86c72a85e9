"""The pytest plugin. It is loaded by every run of pytest, so it imports nothing until it is used."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from .harness import Later


@pytest.fixture
def later(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Later]:
    """A fresh store, a virtual clock, and jobs that run in this process when the test says so."""
    from .harness import Later

    with Later(tmp_path_factory.mktemp("later")) as harness:
        yield harness


def pytest_assertrepr_compare(op: str, left: object, right: object) -> list[str] | None:
    if module := sys.modules.get(f"{__package__}.matcher"):
        for side in (right, left):
            if isinstance(side, module.Matcher) and op in ("==", "!="):
                return list(side.explain(negated=op == "!="))
    return None
