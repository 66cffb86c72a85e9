"""Tells the names of secrets from other names."""

from __future__ import annotations

import inspect
import re
from functools import lru_cache
from typing import Any, Literal

from .settings import settings

Masked = list[int] | Literal["text", "all"] | None
"""What a preview of a job's arguments hides beside the secrets that it finds by name.

These positions; every positional ``text``, since the names are unknown; or ``all``, since the app has its own say.
"""

MOST_ARGUMENTS = 12
"""How many positional arguments a preview shows."""

_ANYWHERE = "passw|passphrase|passcode|secret|credential|authorization|cookie|apikey|privatekey|accesskey|sessionid"
_WORDS = "pass|pwd|pw|creds|auth|oauth|bearer|jwt|dsn|otp|pin|cvc|cvv|ssn|signature|sig|session_id|card_number"
_PLAIN_KEYS = "cache|foreign|idempotency|object|partition|primary|routing|s3|sort"
# "tokens" alone is a count, as in max_tokens.
_SECRET = (
    rf"{_ANYWHERE}|token(?![a-z])|(access|api|refresh)_?tokens|(^|_)({_WORDS})(_|\d|$)"
    rf"|(^|_)(?!({_PLAIN_KEYS})_)[a-z0-9]+_keys?(_|\d|$)|^key$"
)


def is_secret(name: str) -> bool:
    words = re.sub(r"(?<=[a-z0-9])(?=[A-Z])|[\W_]+", "_", name[:200]).lower()
    return re.search(_SECRET, words) is not None


def secrets_of(function: Any) -> Masked:
    """What to hide of the calls to a body, which is ``None`` if only its name is known."""
    if function is None:
        return "text"
    positions = _secret_positions(getattr(function, "__func__", function), inspect.ismethod(function))
    return "text" if positions is None else list(positions) or None


def to_mask(secrets: Masked) -> Masked:
    """What a job's record says, so that a reader who lacks the app's settings shows no more than they allow."""
    return secrets if settings().preview is True else "all"


@lru_cache(maxsize=1_024)
def _secret_positions(function: Any, is_method: bool) -> tuple[int, ...] | None:
    try:
        parameters = list(inspect.signature(function).parameters.values())
    except (TypeError, ValueError):  # it is built in
        return None
    names = [found.name for found in parameters if found.kind < found.VAR_POSITIONAL][is_method:]
    names += [found.name for found in parameters if found.kind is found.VAR_POSITIONAL] * MOST_ARGUMENTS
    return tuple(at for at, name in enumerate(names[:MOST_ARGUMENTS]) if is_secret(name))
