"""``later simulate``"""

from __future__ import annotations

import click

from .errors import Mistake
from .output import json_option, note, print_json, say
from .rules import read_rule, rule_options


@click.command("simulate")
@rule_options
@click.option("--next", "-n", "count", type=click.IntRange(1, 100_000), metavar="N", default=10, help="[default: 10]")
@click.option("--after", metavar="TIME", help='Start from a time such as "2027-03-01 09:00", and not from now.')
@json_option
def command(words: tuple[str, ...], timezone: str | None, count: int, after: str | None, as_json: bool) -> None:
    """List the next times at which a RULE fires."""
    rule = read_rule(words, timezone)
    if rule.needs_zone:
        raise Mistake(f"{rule.describe()!r} goes by the wall clock: give a zone, as in --timezone Europe/Paris")
    times = rule.next(count, after)
    if as_json:
        print_json(times)
        return
    note(rule.describe())
    for time in times:
        say(f"{time.isoformat(' ')}  {time:%a  %Z}")
