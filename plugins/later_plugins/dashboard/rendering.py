"""Templates, and the few ways in which they write a value. Everything that they write is escaped."""

from __future__ import annotations

import json
import zlib
from datetime import datetime, timedelta, timezone
from typing import Any
from urllib.parse import quote

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup
from werkzeug.wrappers import Response

from ..core.broker_words import broker_in_words
from ..core.documents import readable_json
from ..core.phrases import clipped, counted, relative, span
from ..core.sanitize import safe, safe_lines
from .assets import asset_path
from .routes import MOST_COUNTED, Page
from .visit import Visit

_LONGEST_VALUE = 20_000


def render(visit: Visit, page: Page, status: int = 200) -> Response:
    text = _templates.get_template(page.template).render({"visit": visit, "notice": "", **page.values})
    return Response(text, status, mimetype="text/html")


def milliseconds(value: datetime | timedelta | float) -> float:
    if isinstance(value, datetime):
        return value.timestamp() * 1_000
    return value.total_seconds() * 1_000 if isinstance(value, timedelta) else value


def _visible(value: object) -> object:
    """Control codes and the marks that reverse a line are spelled out, so that one key cannot pose as another."""
    return value if isinstance(value, Markup) else safe(value)


def _lines(text: str) -> Markup:
    return Markup.escape(safe_lines(clipped(text, _LONGEST_VALUE)))


def _indented(value: object) -> Markup:
    text = readable_json(value, ensure_ascii=False)
    return _lines(text if len(text) > _LONGEST_VALUE else json.dumps(json.loads(text), indent=2, ensure_ascii=False))


def _number(value: float) -> str:
    return f"{value:,.0f}" if value == round(value) or abs(value) >= 100 else f"{value:,.1f}"


def _utc(value: datetime | float) -> datetime:
    return datetime.fromtimestamp(0, timezone.utc) + timedelta(milliseconds=milliseconds(value))


def _sentence(text: str) -> str:
    return text[:1].upper() + text[1:]


def _with_code(text: str) -> Markup:
    """Our messages mark a command with backticks."""
    parts = safe(text).split("`")
    marked = (Markup("<code>{}</code>").format(part) if at % 2 else part for at, part in enumerate(parts))
    return Markup().join(marked if len(parts) % 2 else [safe(text)])


_FILTERS: dict[str, Any] = {
    "broker": broker_in_words,
    "clipped": clipped,
    "counted": counted,
    "exact": Markup.escape,  # for a field that is sent back
    "indented": _indented,
    "json": lambda value: readable_json(value, ensure_ascii=False),
    "lines": _lines,
    "mark": lambda value: f"{zlib.crc32(ascii(value).encode()):08x}",
    "number": _number,
    "quoted": lambda text: quote(text, safe="", errors="replace"),
    "relative": lambda time, now: relative(milliseconds(time), now),
    "sentence": _sentence,
    "span": lambda value: span(milliseconds(value)),
    "utc": _utc,
    "with_code": _with_code,
}

_templates = Environment(
    loader=PackageLoader(__package__),
    autoescape=True,
    auto_reload=False,
    finalize=_visible,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_templates.filters.update(_FILTERS)
_templates.globals.update(asset_path=asset_path, MOST_COUNTED=MOST_COUNTED)
