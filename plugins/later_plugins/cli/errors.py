"""A mistake, or a server's refusal, as one line and a non-zero exit."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

import click

from ..core.errors import LaterError
from ..core.sanitize import one_line

# Named and not imported, so that `--help` loads none of them.
_SERVERS = ("sqlite3", "redis", "kombu", "amqp")


class Mistake(click.ClickException):
    """Ends the command with ``Error: message``."""

    def __init__(self, message: str) -> None:
        super().__init__(one_line(message))


class _Misuse(Mistake):
    exit_code = 2


def is_expected(error: BaseException) -> bool:
    """Whether the error comes from the user's input or servers, as opposed to a bug here."""
    if isinstance(error, BrokenPipeError):
        return False  # click ends quietly on it
    return isinstance(error, LaterError | OSError | UnicodeError) or type(error).__module__.split(".")[0] in _SERVERS


@contextmanager
def in_one_line() -> Iterator[None]:
    try:
        yield
    except click.UsageError as error:
        if type(error).__name__ == "NoArgsIsHelpError":
            raise
        where = f" (see `{error.ctx.command_path} --help`)" if error.ctx else ""
        raise _Misuse(error.format_message().removesuffix(".") + where) from error
    except Exception as error:
        if is_expected(error):
            raise Mistake(str(error) or type(error).__name__) from error
        raise
