"""Users' text on its way to a terminal."""

from __future__ import annotations

import re

from .text import redact

# Control codes, the marks that reorder or break a line, and halves of surrogate pairs.
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def safe(value: object) -> str:
    """One line that a terminal shows and does not obey."""
    return _UNSAFE.sub(lambda found: ascii(found[0])[1:-1], str(value))


def safe_lines(text: str) -> str:
    """Like ``safe``, for text whose line breaks are meant, such as a traceback."""
    return "\n".join(safe(line.expandtabs(4)) for line in text.rstrip().split("\n"))


def one_line(message: str) -> str:
    """A message fit to print. What it quotes may be a URL with a password."""
    message = re.sub(r"\w+://\S*[@?][^\s']*", lambda url: redact(url[0]), message)
    return safe(" ".join(line.strip() for line in message.splitlines()))
