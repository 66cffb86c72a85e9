"""Answers a visit: finds its route, guards and logs a change, and turns an error into a page."""

from __future__ import annotations

from urllib.parse import quote, unquote

from werkzeug.exceptions import HTTPException, MethodNotAllowed, NotFound
from werkzeug.http import parse_cookie
from werkzeug.utils import redirect
from werkzeug.wrappers import Response

from ..core.errors import LaterError, StoreUnavailable
from ..core.phrases import clipped
from ..core.sanitize import one_line, safe
from ..storage.base import waiting_up_to
from . import pages  # noqa: F401 (fills the table of routes)
from .guards import check_change, log, secured
from .rendering import render
from .routes import ROUTES, Done, Page, page
from .visit import Visit

_NOTICE = "later_notice"
_RETRY_TIMEOUT = {"redis": 0.3, "sqlite": 3.0}  # a file is only busy, and a server that is down is news


def respond(visit: Visit) -> Response:
    try:
        response = _answer(visit)
    except StoreUnavailable as error:
        response = render(visit, page("store_down", reason=one_line(str(error))), 503)
    except MethodNotAllowed as error:
        response = _problem(visit, 405, "This address does not take that kind of request.")
        response.allow.update(error.valid_methods or ())
    except HTTPException as error:
        response = _problem(visit, error.code or 400, error.description or error.name)
    except LaterError as error:
        response = _problem(visit, 404 if isinstance(error, LookupError) else 400, one_line(str(error)))
    except Exception:
        log.exception("the dashboard could not answer %s %s", safe(visit.method), safe(visit.path))
        response = _problem(visit, 500, "The cause is in the server's log.")
    return secured(response)


def _answer(visit: Visit) -> Response:
    try:
        view, _ = ROUTES.bind("").match(visit.path, visit.method)
    except NotFound:
        raise NotFound("The dashboard has no such page.") from None
    if is_change := visit.method not in ("GET", "HEAD"):
        check_change(visit)
    with waiting_up_to(_RETRY_TIMEOUT[visit.store.kind]):
        if not is_change:
            return _shown(visit, view(visit))
        try:
            done = view(visit)
        except Exception as error:
            _audit(visit, f"It failed, perhaps midway: {one_line(str(error))}")
            raise
        _audit(visit, f"{done.message} {done.detail}".rstrip())
        return _after(visit, done)


def _audit(visit: Visit, outcome: str) -> None:
    """As a warning, since an application that has set up no logging drops anything less."""
    log.warning("dashboard change by %s, at %s: %s", safe(visit.who), safe(visit.path), safe(outcome))


def _after(visit: Visit, done: Done) -> Response:
    if isinstance(done.then, Page):
        return render(visit, done.then)
    response = redirect(done.then, 303)
    # In a cookie, since anyone could write a link whose address puts words on the page.
    notice = quote(clipped(safe(done.message), 250))
    response.set_cookie(_NOTICE, notice, max_age=30, path=visit.prefix or "/", httponly=True, samesite="Strict")
    return response


def _shown(visit: Visit, found: Page | Response) -> Response:
    if isinstance(found, Response):
        return found
    notice = "" if "Later-Refresh" in visit.headers else parse_cookie(visit.headers.get("Cookie")).get(_NOTICE, "")
    response = render(visit, Page(found.template, {**found.values, "notice": unquote(notice)}))
    if notice:
        response.delete_cookie(_NOTICE, path=visit.prefix or "/")
    return response


def _problem(visit: Visit, status: int, message: str) -> Response:
    return render(visit, page("problem", status=status, message=message, back=_came_from(visit)), status)


def _came_from(visit: Visit) -> str | None:
    """The page of ours that led here."""
    _, ours, rest = visit.headers.get("Referer", "").partition(f"://{visit.host}{visit.url('/')}")
    path, mark, query = rest.partition("?")
    return (
        f"{visit.url(f'/{path}')}{mark}{query}"
        if ours and ROUTES.bind("").test(f"/{path}", "GET") and path[:1] != "/"
        else None
    )
