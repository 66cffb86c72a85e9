"""What Django and Flask need of any middleware. Neither is imported unless the application has done so."""

from __future__ import annotations

import sys
from collections.abc import Callable
from importlib import import_module
from typing import Any


def on_unhandled_error(receiver: Callable[..., None]) -> None:
    """Both turn a view's exception into a 500 response before a middleware can see it, and send this signal."""
    for name in ("flask", "django.core.signals"):
        if module := sys.modules.get(name):
            module.got_request_exception.connect(receiver)


def is_flask(app: object) -> bool:
    """Whether it is a Flask application, or its ``wsgi_app``."""
    flask = sys.modules.get("flask")
    return flask is not None and isinstance(getattr(app, "__self__", app), flask.Flask)


def django() -> Any:
    """The module ``django_threads`` if this process runs Django, else ``None``."""
    registry = getattr(sys.modules.get("django.apps"), "apps", None)
    return import_module(".django_threads", __package__) if registry and registry.ready else None
