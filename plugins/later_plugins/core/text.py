"""Users' text on its way into keys and error messages."""

from __future__ import annotations

import re
import reprlib
from collections.abc import Collection, Iterable
from urllib.parse import quote
from uuid import UUID

from .errors import ConfigurationError
from .regexes import regex

MAX_NAME = 1_000
_UNSTORABLE = regex("[\0\ud800-\udfff]")


def check_name(value: object, what: str) -> str:
    """Return a name or key as text, so that ``7`` and ``"7"`` are the same."""
    if type(value) is str and len(value) <= MAX_NAME and value.isprintable() and value.strip():
        return value
    if isinstance(value, bool) or not isinstance(value, str | int | UUID):
        raise ConfigurationError(f"{what} must be text, an integer or a UUID, not {type(value).__name__}")
    if isinstance(value, int) and value.bit_length() > MAX_NAME:
        raise ConfigurationError(f"{what} is too large a number")
    # Formatting an enum member gives its name on some Pythons; its value is what was meant.
    text = str.__str__(value) if isinstance(value, str) else str(int(value) if isinstance(value, int) else value)
    if len(text) > MAX_NAME:
        raise ConfigurationError(f"{what} has {len(text):,} characters; the limit is {MAX_NAME:,}")
    if not text.strip():
        raise ConfigurationError(f"{what} is empty")
    if _UNSTORABLE.search(text):
        raise ConfigurationError(f"{what} {text!r} holds a NUL or half of a surrogate pair")
    return text


class _Brief(reprlib.Repr):
    def __init__(self) -> None:
        super().__init__()
        self.maxlevel, self.maxstring, self.maxother = 2, 80, 120

    def repr_int(self, x: int, level: int) -> str:
        return "..." if x.bit_length() > 128 else repr(x)  # Python refuses to write a huge one


def shown(value: object) -> str:
    """A short ``repr`` for an error message, however large or deep the value."""
    return _Brief().repr(value)


def choice(value: object) -> str:
    """One of a few words as it was typed, in the form in which to look it up."""
    return str.__str__(value)[:MAX_NAME].strip().lower() if isinstance(value, str) else shown(value)


def escape(text: str) -> str:
    """Make text safe between the separators of a key."""
    return quote(text, safe="")


def escape_key(key: object) -> str:
    """A room's key, or the parts of a tuple, as it stands in the id of a limit."""
    return "/".join(map(_key_part, key if isinstance(key, tuple | list) and key else [key]))


def _key_part(key: object) -> str:
    # A missing tenant is one tenant. No escaped text is a lone "%", or starts with "%_".
    if key is None:
        return "%"
    return "%_" if isinstance(key, str) and not key.strip() else escape(check_name(key, "key"))


def suggest(word: str, choices: Iterable[str]) -> str:
    """A "did you mean" clause to end a message with, or nothing."""
    import difflib

    close = difflib.get_close_matches(word.lower(), list(choices), n=1)
    return f"; did you mean {close[0]!r}?" if close else ""


def refuse_unknown(options: Iterable[str], known: Collection[str], where: str) -> None:
    for option in options:
        if option not in known:
            hint = suggest(option, known) or f"; it takes {', '.join(known)}"
            raise ConfigurationError(f"{where} has no option {option!r}{hint}")


def redact(url: str) -> str:
    """A URL without its credentials or query, either of which may hold a password."""
    scheme, separator, rest = url.partition("://")
    if not separator:
        scheme, rest = "", url
    credentials, _, place = rest.rpartition("@")
    if re.search(r"\?.*=", credentials, re.DOTALL):  # the password may be on either side of the @
        return f"{scheme}{separator}..."
    return scheme + separator + place.partition("?")[0]
