"""What a check has found, and the report of them all."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

import click
from rich.text import Text

from ..errors import one_line
from ..output import cell, print_json, print_labelled, state


@dataclass(frozen=True)
class Finding:
    check: str
    level: Literal["ok", "skipped", "warning", "fault"]
    message: str
    fix: str | None = None

    @classmethod
    def of_error(cls, check: str, error: BaseException, fix: str | None = None) -> Finding:
        return cls(check, "fault", one_line(str(error)), fix)


def report(findings: Iterable[Finding], as_json: bool) -> None:
    """Print them, and exit with 1 if any is a fault."""
    found = list(findings)
    if as_json:
        print_json(found)
    else:
        rows: list[list[object]] = []
        for one in found:
            rows.append([state(one.level), one.check, one.message])
            if one.fix:
                rows.append(["", "", Text.assemble(("fix: ", "bold"), cell(one.fix))])
        print_labelled(rows)
    if any(one.level == "fault" for one in found):
        click.get_current_context().exit(1)
