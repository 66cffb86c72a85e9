"""The dashboard as a Django view, so that the site's middleware has run and ``request.user`` is there."""

from __future__ import annotations

from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from typing import Any

from asgiref.sync import async_to_sync, sync_to_async
from django.http import HttpResponse, StreamingHttpResponse  # type: ignore[import-untyped]
from django.urls import re_path  # type: ignore[import-untyped]
from django.views.decorators.csrf import csrf_exempt  # type: ignore[import-untyped]
from werkzeug.datastructures import Headers
from werkzeug.wrappers import Response

from .guards import refusal
from .site import respond
from .visit import Role, Visit

Admit = Callable[[Any, str | None, Callable[[Awaitable[Any]], Any]], tuple[Role, str] | None]


class _Urls(list[Any]):
    """``include()`` reads ``urlpatterns``. ``path()`` reads the three items, as it does of ``admin.site.urls``."""

    def __init__(self, pattern: object) -> None:
        self.urlpatterns = [pattern]
        super().__init__([self.urlpatterns, None, None])


def urls(admit: Admit) -> list[Any]:
    def view(request: Any, later_path: str, **_captured_by_the_prefix: object) -> Any:
        if not (admitted := admit(request, request.META.get("REMOTE_ADDR"), async_to_sync(_awaited))):
            return _translated(refusal(), request)
        visit = Visit(
            *admitted,
            method=request.method,
            scheme=request.scheme,
            host=request.get_host(),
            prefix=request.path.removesuffix(later_path).rstrip("/"),
            path=f"/{later_path}",
            headers=Headers(request.headers.items()),
            query=dict(request.GET.lists()),
            form=dict(request.POST.lists()),
        )
        return _translated(respond(visit), request)

    # Changes are guarded by their origin, as under every other framework, so our forms have no token of Django's.
    return _Urls(re_path(r"^/?(?P<later_path>.*)$", csrf_exempt(view), name="later-dashboard"))


async def _awaited(answer: Awaitable[Any]) -> Any:
    return await answer


def _translated(response: Response, request: Any) -> Any:
    head = {"status": response.status_code, "headers": dict(response.headers)}
    if not response.is_streamed:
        return HttpResponse(response.get_data(), **head)
    chunks = response.iter_encoded()
    # Under ASGI, Django would read a plain iterator into memory before it sent any.
    return StreamingHttpResponse(_in_threads(chunks) if hasattr(request, "scope") else chunks, **head)


async def _in_threads(chunks: Iterator[bytes]) -> AsyncIterator[bytes]:
    while (chunk := await sync_to_async(lambda: next(chunks, None))()) is not None:
        yield chunk
