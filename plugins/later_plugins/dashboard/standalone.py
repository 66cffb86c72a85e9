"""The dashboard with no site around it, where a token stands in for a login."""

from __future__ import annotations

import hmac
import re
from collections.abc import Callable, Iterable
from typing import Any
from urllib.parse import quote, urlencode

from werkzeug.utils import redirect
from werkzeug.wrappers import Request, Response

from .guards import refusal, secured
from .mounting import Dashboard
from .visit import Role

# Any port, since a tunnel may bring it to another.
_LOOPBACK = re.compile(r"(localhost|127\.0\.0\.1|\[::1\])(:[0-9]+)?", re.IGNORECASE)
_HOW = "Open the address that `later dashboard` printed, with its ?token=, or send the token as a Bearer."


class Standalone:
    """A WSGI application."""

    def __init__(self, token: str, port: int, role: Role = "operate") -> None:
        self._token = token
        # A browser sends a host's cookies to all of its ports, so the cookie does not give the token away.
        self._cookie, self._pass = f"later_{port}", hmac.new(_bytes(token), b"cookie", "sha256").hexdigest()
        self._dashboard = Dashboard(lambda _: role, who=lambda _: "the holder of the token")

    def __call__(self, environ: dict[str, Any], start_response: Callable[..., Any]) -> Iterable[bytes]:
        application = self._turn_away(Request(environ)) or self._dashboard.wsgi
        return application(environ, start_response)

    def _turn_away(self, request: Request) -> Response | None:
        # Another name for this address would be a page elsewhere that has pointed its DNS here.
        if not _LOOPBACK.fullmatch(request.headers.get("Host", "")):
            return refusal("This dashboard answers only to localhost and 127.0.0.1.")
        scheme, _, bearer = request.headers.get("Authorization", "").partition(" ")
        has_token = _same(request.args.get("token", "").strip(), self._token)
        if not (
            has_token
            or (scheme.lower() == "bearer" and _same(bearer.strip(), self._token))
            or _same(request.cookies.get(self._cookie, ""), self._pass)
        ):
            response = refusal(f"This dashboard needs its token. {_HOW}", 401)
            response.headers["WWW-Authenticate"] = "Bearer"
            return response
        if "token" not in request.args or request.method == "POST":
            return None
        rest = urlencode([field for field in request.args.items(multi=True) if field[0] != "token"])
        response = redirect(quote(request.path) + (f"?{rest}" if rest else ""), 303)
        response.set_cookie(self._cookie, self._pass, httponly=True, samesite="Lax")
        return secured(response)


def _bytes(text: str) -> bytes:
    return text.encode(errors="backslashreplace")


def _same(given: str, secret: str) -> bool:
    return hmac.compare_digest(_bytes(given), _bytes(secret))
