"""Small work that runs after the HTTP response. It is kept in memory only: use ``defer`` for what must not be lost."""

from typing import TYPE_CHECKING

from .asgi import ASGIMiddleware
from .pending import after_response
from .wsgi import WSGIMiddleware

__all__ = ["ASGIMiddleware", "WSGIMiddleware", "after_response"]

if TYPE_CHECKING:
    from .django import DjangoMiddleware as DjangoMiddleware
else:

    def __getattr__(name: str) -> object:
        if name != "DjangoMiddleware":
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from .django import DjangoMiddleware

        return DjangoMiddleware
