"""A schedule's rule, as given on the command line."""

from __future__ import annotations

import os
from collections.abc import Callable
from typing import Any

import click

from ..api import Rule
from ..core.errors import ConfigurationError
from ..core.settings import settings


def rule_options(body: Callable[..., Any]) -> Callable[..., Any]:
    zone = click.option("--timezone", "--tz", metavar="ZONE", help="Such as Europe/Paris.  [env: LATER_TIMEZONE]")
    return click.argument("words", metavar="RULE", nargs=-1, required=True)(zone(body))


def read_rule(words: tuple[str, ...], timezone: str | None) -> Rule:
    """Quotes are needed only where the shell would expand a cron line's stars."""
    try:
        rule = Rule(" ".join(words), timezone)
    except ConfigurationError as error:
        if len(words) > 1 and any(map(os.path.exists, words)):
            raise ConfigurationError("the shell has put file names in place of *: put the rule in quotes") from error
        raise
    default = settings().timezone
    return rule.in_zone(default) if rule.needs_zone and default else rule
