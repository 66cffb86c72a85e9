"""A job's arguments in one short line, without its secrets."""

from __future__ import annotations

import logging
import re
from collections.abc import Iterable
from itertools import islice
from typing import Any

from ..core.phrases import clipped
from ..core.secrets import MOST_ARGUMENTS, Masked, is_secret
from ..core.settings import settings
from ..core.text import shown
from ..jobs.record import Job
from .payloads import MASK

log = logging.getLogger("later")

_LONGEST = 240
_LONGEST_TEXT = 60
_MOST_ITEMS = 6
_LEVELS = 3
_KNOWN_SECRET = re.compile(
    r"\b(?:(?:sk|rk|whsec|gh[opsur]|github_pat|glpat|shp[a-z]{2}|xox[a-z])[-_][\w-]{8}|AKIA[A-Z0-9]{12}|eyJ[\w-]{8})"
    r"|(?<=[Bb]earer )\S|(?<=PRIVATE KEY)-"
)
_NAMED = re.compile(r"""([\w-]+)["']?\s*[=:]\s*""")
_USER = re.compile(r"(?<=://)[^/\s]*@")


def is_previewed(job: Job) -> bool:
    choice = settings().preview
    return callable(choice) or (choice and job.masked != "all")


def preview(job: Job, args: list[Any], kwargs: dict[str, Any]) -> str | None:
    if not callable(choice := settings().preview):
        return clipped(_default(args, kwargs, job.masked), _LONGEST)
    try:
        own = choice(job.task, args, kwargs)
    except Exception as error:  # its message may quote an argument
        log.warning("the preview function raised %s on job %s", type(error).__name__, job.id)
        return None
    return None if own is None else clipped(str(own), _LONGEST)


def _default(args: list[Any], kwargs: dict[str, Any], masked: Masked) -> str:
    def hides(at: int, value: object) -> bool:
        return at in masked if isinstance(masked, list) else masked == "text" and isinstance(value, str | bytes)

    positional = (_value(MASK if hides(at, value) else value) for at, value in enumerate(args))
    named = (f"{clipped(str(name), _LONGEST_TEXT)}={_value(_under(name, value))}" for name, value in kwargs.items())
    return ", ".join(filter(None, (_joined(part, MOST_ARGUMENTS) for part in (positional, named))))


def _under(name: object, value: object) -> object:
    name = name.decode("latin-1") if isinstance(name, bytes) else name
    return MASK if isinstance(name, str) and is_secret(name) else value


def _value(value: object, levels: int = _LEVELS) -> str:
    if isinstance(value, str):
        return repr(_text(value))
    if isinstance(value, bytes | bytearray):
        return f"<{len(value):,} bytes>"
    if not isinstance(value, dict | list | tuple):
        return shown(value)
    if not levels:
        return "..."
    if isinstance(value, dict):
        if "value" in value:  # as in {"name": "password", "value": ...}
            value = value | {"value": _under(value.get("name", value.get("key")), value["value"])}
        pairs = (f"{_value(name, 0)}: {_value(_under(name, item), levels - 1)}" for name, item in value.items())
        return f"{{{_joined(pairs, _MOST_ITEMS)}}}"
    items = (value[0], _under(*value)) if len(value) == 2 else value  # a pair may be a header
    return f"[{_joined((_value(item, levels - 1) for item in items), _MOST_ITEMS)}]"


def _joined(parts: Iterable[str], most: int) -> str:
    first = list(islice(parts, most + 1))
    return ", ".join(first[:most] + ["..."] * (len(first) > most))


def _text(text: str) -> str:
    """Cut where a secret starts: in an address, after its name, or by the look of it."""
    text = _USER.sub(f"{MASK}@", text[:4_000])[: 2 * _LONGEST_TEXT]
    starts = [found.end() for found in _NAMED.finditer(text) if is_secret(found[1])]
    starts += [found.start() for found in _KNOWN_SECRET.finditer(text)]
    return clipped(f"{text[: min(starts)]}{MASK}" if starts else text, _LONGEST_TEXT)
