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


def django() -> Any:
    """The module ``django_threads`` if this process runs Django, else ``None``."""
    registry = getattr(sys.modules.get("django.apps"), "apps", None)
    return import_module(".django_threads", __package__) if registry and registry.ready else None
