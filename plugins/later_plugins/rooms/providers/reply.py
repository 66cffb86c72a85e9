"""The replies and errors of HTTP clients and SDKs, known by their shape."""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping
from functools import cached_property
from traceback import walk_tb
from typing import Any

_HOLDERS = ("http_response", "response", "last_response")
_STATUSES = ("status_code", "http_status", "status", "code")
# Where httpx and requests, then aiohttp and urllib3, keep a body once it has been read. Their public names would read
# a stream, and take it from the job. The SDKs that use the other names have always read theirs.
_BODIES = ("_content", "_body", "json_body", "data", "_data", "body")


class Reply:
    """One answer of an API, whichever client fetched it. ``status`` is ``None`` if only the headers are known."""

    def __init__(self, status: int | None, headers: Any, body: object = None, client: str = "") -> None:
        self.status, self.client, self._body = status, client, body
        self.headers: dict[str, str] = {}
        """By their names in lower case. A repeated one is joined with commas."""
        for raw, value in headers.items():
            name = _text(raw).lower()
            for one in value if isinstance(value, list | tuple) else [] if value is None else [value]:
                self.headers[name] = f"{self.headers[name]}, {_text(one)}" if name in self.headers else _text(one)

    def header(self, *names: str) -> str | None:
        """The first of these that is there."""
        return next((self.headers[name] for name in map(str.lower, names) if name in self.headers), None)

    def json(self, *path: str | int) -> Any:
        """That part of the body. ``None`` if it is missing, or if the body is a stream that has not been read."""
        found = self._parsed
        try:
            for step in path:
                found = found[step]
        except (LookupError, TypeError):
            return None
        return found

    def is_marked(self, marks: Iterable[str]) -> bool:
        """Whether it came through an SDK with one of these names, or has a header that begins with one."""
        return any(name.startswith(mark.lower()) for mark in marks for name in (self.client, *self.headers))

    @cached_property
    def _parsed(self) -> Any:
        if not isinstance(self._body, str | bytes):
            return self._body
        try:
            return json.loads(self._body)
        except (ValueError, RecursionError):
            return None


def reply_of(given: Any) -> Reply | None:
    """``None`` for anything that is not an API's answer, or an error that carries one."""
    client = type(given).__module__.partition(".")[0]
    for source in (*(_attribute(given, name) for name in _HOLDERS), given):
        headers = _attribute(source, "headers")
        status = next((found for name in _STATUSES if isinstance(found := _attribute(source, name), int)), None)
        if status is not None and hasattr(headers, "items"):
            kept = _attribute(_raiser(source, headers) or source, "__dict__") or {}
            body = next((kept[name] for name in _BODIES if isinstance(kept.get(name), bytes | str | dict)), None)
            if body is None and isinstance(source, BaseException):  # PyGithub's keeps it behind a property
                body = _attribute(source, "data")
            return Reply(status, headers, body, client)
    if isinstance(given, Mapping) or hasattr(given, "get_all"):  # urllib's headers are no mapping
        return Reply(None, given, given)
    if to_dict := _attribute(_attribute(given, "usage"), "to_dict"):  # an SDK's parsed result, which has no headers
        return Reply(200, {}, {"usage": to_dict()}, client)
    return None


def _raiser(error: object, headers: object) -> object:
    """The reply whose ``raise_for_status`` raised an error. aiohttp's error has that reply's headers, but no body."""
    frames = walk_tb(error.__traceback__) if isinstance(error, BaseException) else ()
    replies = (frame.f_locals.get("self") for frame, _ in frames if frame.f_code.co_name == "raise_for_status")
    return next((reply for reply in replies if _attribute(reply, "headers") is headers), None)


def _attribute(source: object, name: str) -> Any:
    try:
        return getattr(source, name, None)
    except Exception:  # some clients' properties raise for what they do not have
        return None


def _text(value: object) -> str:
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value)
