"""One request, in a form that is the same under every framework."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal
from urllib.parse import quote, urlencode

from werkzeug.datastructures import Headers
from werkzeug.exceptions import BadRequest

from ..storage.base import Store
from ..storage.current import current_store

Role = Literal["view", "operate"]
Fields = Mapping[str, Sequence[str]]

_MOST_DIGITS = 15


@dataclass(frozen=True)
class Visit:
    role: Role
    who: str
    method: str
    scheme: str
    host: str
    prefix: str
    """Where the dashboard is mounted, with no slash at the end."""
    path: str
    headers: Headers
    query: Fields
    form: Fields

    @cached_property
    def store(self) -> Store:
        return current_store()

    @cached_property
    def now(self) -> int:
        return self.store.now()

    def get(self, name: str) -> str:
        """A field of the form, or else of the address, exactly as it was sent. Empty if there is none."""
        return next(iter(self.form.get(name) or self.query.get(name) or ()), "")

    def need(self, name: str) -> str:
        if not (text := self.get(name)):
            raise BadRequest(f"The address lacks its {name}.")
        return text

    def number(self, name: str) -> int:
        """Zero if there is none."""
        return whole(self.get(name).strip() or "0", name)

    def url(self, path: str, /, **fields: object) -> str:
        """Names go in the query, where a slash or a dot is only text. Fields that are empty are left out."""
        given = {name: value for name, value in fields.items() if value is not None and value != ""}
        return quote(self.prefix + path) + (f"?{urlencode(given, errors='replace')}" if given else "")

    def here(self, **changes: object) -> str:
        """This page's address, with some fields changed."""
        return self.url(self.path, **{name: self.get(name) for name in self.query} | changes)


def whole(text: str, name: str) -> int:
    if not (text.isascii() and text.isdigit() and len(text) <= _MOST_DIGITS):
        raise BadRequest(f"The {name} must be a whole number, not {text[:40]!r}.")
    return int(text)
