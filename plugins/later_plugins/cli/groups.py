"""A command with actions, such as ``later rooms pause``."""

from __future__ import annotations

import click

from ..core.text import suggest


class Actions(click.Group):
    """Takes options on either side of the action's name. With no action it runs ``list``, if there is one."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        at = self._first_word(args)
        if at is not None:
            name = args[at].strip().lower().replace("_", "-")
            if name not in self.commands and not ctx.resilient_parsing:
                hint = suggest(name, self.commands) or f"; there are {', '.join(self.commands)}"
                ctx.fail(f"there is no action {args[at]!r}{hint}")
            args = [name, *args[:at], *args[at + 1 :]]
        elif "list" in self.commands and not set(args) & set(ctx.help_option_names):
            args = ["list", *args]
        else:
            args = ["--help"]
        return super().parse_args(ctx, args)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)

    def _first_word(self, args: list[str]) -> int | None:
        options = [one for action in self.commands.values() for one in action.params if isinstance(one, click.Option)]
        take_values = {name for option in options if not option.is_flag for name in option.opts}
        for at, (before, word) in enumerate(zip(["", *args], args, strict=False)):
            if not word.startswith("-") and before not in take_values:
                return at
        return None
