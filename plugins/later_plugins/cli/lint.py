"""``later lint``"""

from __future__ import annotations

import click

from .output import json_option, note, print_json, say
from .rules import read_rule, rule_options


@click.command("lint")
@rule_options
@json_option
def command(words: tuple[str, ...], timezone: str | None, as_json: bool) -> None:
    """Check a schedule's RULE and say what it means.

    RULE is an interval ("15m"), a cron line ("0 9 * * 1-5") or English ("weekday at 09:00").
    """
    rule = read_rule(words, timezone)
    if as_json:
        print_json({"description": rule.describe(), "needs_timezone": rule.needs_zone})
        return
    say(rule.describe())
    if rule.needs_zone:
        note("It goes by the wall clock, so the schedule that uses it needs a time zone.")
