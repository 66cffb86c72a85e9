"""The dashboard with no site around it, where a token stands in for a login."""

from __future__ import annotations

import hmac
import re
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlencode

from werkzeug.datastructures import Headers
from werkzeug.utils import redirect
from werkzeug.wrappers import Request, Response

from .guards import refusal, secured
from .mounting import Dashboard
from .rendering import render
from .routes import page
from .visit import Role, Visit

# Any port, since a tunnel may bring it to another.
_LOOPBACK = re.compile(r"(localhost|127\.0\.0\.1|\[::1\])(:[0-9]+)?", re.IGNORECASE)
_TICKET = "ticket"
_TICKET_SECONDS = 10
_HOW = "Open the address that `later dashboard` printed, with its ?token=, or send the token as a Bearer."


class Standalone:
    """A WSGI application. While ``awaited`` is a file that is not there, it says so and leaves the store alone."""

    def __init__(self, token: str, port: int, role: Role = "operate", awaited: Path | None = None) -> None:
        self._token, self._awaited = token, awaited
        # A browser sends a host's cookies to all of its ports, so the cookie does not give the token away.
        self._cookie, self._pass = f"later_{port}", self._signed("cookie")
        self._dashboard = Dashboard(lambda _: role, who=lambda _: "the holder of the token")

    def __call__(self, environ: dict[str, Any], start_response: Callable[..., Any]) -> Iterable[bytes]:
        return self._answer(Request(environ))(environ, start_response)

    def _answer(self, request: Request) -> Response:
        # Another name for this address would be a page elsewhere that has pointed its DNS here.
        if not _LOOPBACK.fullmatch(request.headers.get("Host", "")):
            return refusal("This dashboard answers only to localhost and 127.0.0.1.")
        scheme, _, bearer = request.headers.get("Authorization", "").partition(" ")
        has_token = _same(request.args.get("token", "").strip(), self._token)
        has_header = (scheme.lower() == "bearer" and _same(bearer.strip(), self._token)) or _same(
            request.cookies.get(self._cookie, ""), self._pass
        )
        if not (has_token or has_header or self._has_ticket(request)):
            response = refusal(f"This dashboard needs its token. {_HOW}", 401)
            response.headers["WWW-Authenticate"] = "Bearer"
            return response
        if request.method != "POST" and ("token" in request.args or (has_header and _TICKET in request.args)):
            response = secured(redirect(_plain_address(request), 303))
        else:
            response = self._page(request)
        if has_token:
            response.set_cookie(self._cookie, self._pass, httponly=True, samesite="Lax")
            if response.location and not has_header and request.headers.get("Sec-Fetch-Mode") != "navigate":
                response.location = self._with_ticket(response.location)
        return response

    def _page(self, request: Request) -> Response:
        if self._awaited and not self._awaited.exists() and not request.path.startswith("/static/"):
            visit = Visit("view", "", request.method, request.scheme, request.host, "", request.path, Headers(), {}, {})
            return secured(
                render(visit, page("no_store", path=self._awaited), 409 if request.method == "POST" else 200)
            )
        return Response.from_app(self._dashboard.wsgi, request.environ)

    def _with_ticket(self, address: str) -> str:
        """A script may keep no cookies, so its redirect carries leave to read that one address, briefly."""
        until = int(time.time()) + _TICKET_SECONDS
        return f"{address}{'&' if '?' in address else '?'}{_TICKET}={until}.{self._signed(f'{until} {address}')}"

    def _has_ticket(self, request: Request) -> bool:
        until, _, signature = request.args.get(_TICKET, "").partition(".")
        is_ours = _same(signature, self._signed(f"{until} {_plain_address(request)}"))
        return is_ours and request.method != "POST" and time.time() < int(until)

    def _signed(self, text: str) -> str:
        return hmac.new(_bytes(self._token), _bytes(text), "sha256").hexdigest()


def _plain_address(request: Request) -> str:
    rest = urlencode([field for field in request.args.items(multi=True) if field[0] not in ("token", _TICKET)])
    return quote(request.path) + (f"?{rest}" if rest else "")


def _bytes(text: str) -> bytes:
    return text.encode(errors="backslashreplace")


def _same(given: str, secret: str) -> bool:
    return hmac.compare_digest(_bytes(given), _bytes(secret))
