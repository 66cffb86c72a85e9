"""The report of what the checks have found."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace

import click
from rich.text import Text

from ...core.sanitize import one_line
from ...health.finding import Finding
from ..output import cell, print_json, print_labelled, state


def report(findings: Iterable[Finding], as_json: bool) -> None:
    """Print them, and exit with 1 if any is a fault."""
    # A fault may quote a server's error, with an address in it.
    found = [replace(one, message=one_line(one.message)) if one.level == "fault" else one for one in findings]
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
