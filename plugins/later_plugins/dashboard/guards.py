"""Who may do what, and the headers that keep a browser to it."""

from __future__ import annotations

import logging
from typing import cast
from urllib.parse import urlsplit

from werkzeug.exceptions import Forbidden
from werkzeug.wrappers import Response

from .visit import Role, Visit

log = logging.getLogger("later.dashboard")

_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)
_HEADERS = {
    "Content-Security-Policy": _POLICY,
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",  # with no-referrer, browsers would send our own forms as "Origin: null"
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
}


def role_of(answer: object) -> Role | None:
    """What an answer of ``authorize`` allows."""
    if isinstance(answer, str) and answer in ("view", "operate"):
        return cast(Role, answer)
    if answer is True or (answer and isinstance(answer, str)):
        log.warning('authorize must return "view", "operate" or None, so the dashboard refuses this visitor')
    return None


def check_change(visit: Visit) -> None:
    if visit.role != "operate":
        raise Forbidden("You may look at this dashboard, but not change anything.")
    if not _from_our_pages(visit):
        raise Forbidden("The change was refused, because it was sent from another site.")


def _from_our_pages(visit: Visit) -> bool:
    # Over TLS every browser says this, and it holds whatever a proxy has done to the scheme and the Host.
    if site := visit.headers.get("Sec-Fetch-Site"):
        return site == "same-origin"
    source = visit.headers.get("Origin", visit.headers.get("Referer"))
    if source is None:  # not a browser, so its credentials are its own
        return True
    try:
        parts = urlsplit(source)
    except ValueError:
        return False
    return parts.netloc.lower() == visit.host.lower() and parts.scheme in ("https", visit.scheme)


def secured(response: Response) -> Response:
    response.headers.update(_HEADERS)
    response.headers.setdefault("Cache-Control", "no-store")
    return response


def refusal(message: str = "You are not allowed to see this dashboard.", status: int = 403) -> Response:
    """Plain text, since a stranger may not fetch the style sheet either."""
    return secured(Response(f"{message}\n", status, mimetype="text/plain"))
