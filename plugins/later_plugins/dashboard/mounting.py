"""The dashboard as an application that another site mounts."""

from __future__ import annotations

import asyncio
import inspect
import sys
from collections.abc import Awaitable, Callable, Iterable
from functools import cached_property
from typing import Any

from a2wsgi import WSGIMiddleware
from werkzeug.datastructures import Headers
from werkzeug.exceptions import HTTPException, RequestEntityTooLarge
from werkzeug.wrappers import Request, Response

from ..core.errors import ConfigurationError
from ..core.text import shown
from .guards import log, refusal, role_of, secured
from .site import respond
from .visit import Role, Visit

_LOOP = "later.loop"
_METHODS = ["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"]


class _Request(Request):
    max_content_length = 1024 * 1024


class Dashboard:
    """Mount one of ``django_urls``, ``flask_blueprint``, ``asgi`` and ``wsgi`` under any prefix.

    ``authorize`` is called with the framework's own request, for every request. It returns ``"view"`` or
    ``"operate"``; anything else refuses. ``who`` names that visitor in the log of changes. Either may be async.
    """

    def __init__(
        self,
        authorize: Callable[[Any], str | Awaitable[str | None] | None],
        *,
        who: Callable[[Any], object] | None = None,
    ) -> None:
        if not callable(authorize):
            raise ConfigurationError(
                f"authorize={shown(authorize)} must be a function of the request, such as "
                'lambda request: "operate" if request.user.is_staff else None'
            )
        if not (who is None or callable(who)):
            raise ConfigurationError(f"who={shown(who)} must be a function that names the request's user")
        self._authorize, self._who = authorize, who or _user_of

    def wsgi(self, environ: dict[str, Any], start_response: Callable[..., Any]) -> Iterable[bytes]:
        """A WSGI application. ``authorize`` gets a Werkzeug request."""
        request = _Request(environ)
        try:
            response = self._respond(request, request)
        except HTTPException as error:
            response = secured(error.get_response(environ))
        except Exception:
            log.exception("the dashboard could not tell who its visitor is")
            response = refusal("The dashboard could not check who you are. The cause is in the server's log.", 500)
        return response(environ, start_response)

    @cached_property
    def asgi(self) -> Callable[..., Awaitable[None]]:
        """An ASGI application. Under FastAPI or Starlette ``authorize`` gets their request, and else Werkzeug's."""

        def in_thread(environ: Any, start_response: Any) -> Iterable[bytes]:
            scope = environ["asgi.scope"]
            if not ("router" in scope and (starlette := sys.modules.get("starlette.requests"))):
                return self.wsgi(environ, start_response)
            return self._respond(starlette.Request(scope), _Request(environ))(environ, start_response)

        bridge: Any = WSGIMiddleware(in_thread)

        async def application(scope: Any, receive: Any, send: Any) -> None:
            await bridge({**scope, _LOOP: asyncio.get_running_loop()}, receive, send)

        return application

    @cached_property
    def flask_blueprint(self) -> Any:
        """For ``app.register_blueprint(..., url_prefix=)``. ``authorize`` can use Flask's session and ``g``."""
        import flask

        def view(later_path: str = "") -> Response:
            return self._respond(flask.request, flask.request, later_path)

        blueprint = flask.Blueprint("later_dashboard", __name__)
        blueprint.add_url_rule("/", view_func=view, methods=_METHODS)
        blueprint.add_url_rule("/<path:later_path>", view_func=view, methods=_METHODS)
        return blueprint

    @cached_property
    def django_urls(self) -> list[Any]:
        """For ``path("later/", include(dashboard.django_urls))``."""
        from .django import urls

        return urls(self._admit)

    def _admit(
        self, request: Any, address: str | None, wait: Callable[[Awaitable[Any]], Any]
    ) -> tuple[Role, str] | None:
        """The visitor's role and name, unless they are refused. ``wait`` gives what an awaitable comes to."""

        def ask(function: Callable[[Any], object]) -> object:
            answer = function(request)
            return wait(answer) if inspect.isawaitable(answer) else answer

        if (role := role_of(ask(self._authorize))) is None:
            return None
        name = ask(self._who) if request.method == "POST" else None
        return role, f"{name or 'an unnamed visitor'} from {address or 'an unknown address'}"

    def _respond(self, own: Any, request: Request, rest: str | None = None) -> Response:
        """``rest`` is the end of the path that is ours, where a router has left the prefix in it."""
        loop = request.environ.get("asgi.scope", {}).get(_LOOP)
        if not (admitted := self._admit(own, request.remote_addr, lambda answer: _wait(answer, loop))):
            return refusal()
        try:
            form = request.form.to_dict(flat=False)
        except RequestEntityTooLarge:
            return refusal("The form is too large.", 413)
        path = request.path.removeprefix("/") if rest is None else rest
        visit = Visit(
            *admitted,
            method=request.method,
            scheme=request.scheme,
            host=request.host,
            prefix=(request.root_path + request.path).removesuffix(path).rstrip("/"),
            path=f"/{path}",
            headers=Headers(request.headers.items()),
            query=request.args.to_dict(flat=False),
            form=form,
        )
        return respond(visit)


def _wait(answer: Awaitable[Any], loop: asyncio.AbstractEventLoop | None) -> Any:
    """On the server's own loop if it has one, since that is where the application's connections live."""

    async def awaited() -> Any:
        return await answer

    return asyncio.run_coroutine_threadsafe(awaited(), loop).result() if loop else asyncio.run(awaited())


def _user_of(request: Any) -> object:
    """The user that Django, Starlette's authentication or the web server has named."""
    if isinstance(request, Request):
        return request.remote_user
    if hasattr(request, "META"):
        user: Any = getattr(request, "user", None)
        return user.get_username() if hasattr(user, "get_username") else request.META.get("REMOTE_USER")
    return getattr(request.scope.get("user"), "display_name", None)
