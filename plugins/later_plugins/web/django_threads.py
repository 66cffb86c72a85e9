"""What Django ties to a thread, and a callback on another thread needs or leaves behind."""

from __future__ import annotations

import asyncio
import os
from collections.abc import Callable, Coroutine
from typing import Any

from asgiref.sync import SyncToAsync, async_to_sync
from django import db, urls  # type: ignore[import-untyped]
from django.utils import timezone, translation  # type: ignore[import-untyped]


def capture() -> Callable[[], None]:
    """A function that activates the present language, zone and URLs. A copied context hides them from other threads."""
    language, zone = translation.get_language(), timezone.get_current_timezone()
    prefix, urlconf = urls.get_script_prefix(), urls.get_urlconf()

    def restore() -> None:
        if language and language != translation.get_language():
            translation.activate(language)
        timezone.activate(zone)
        urls.set_script_prefix(prefix)
        urls.set_urlconf(urlconf)

    return restore


def server_loop() -> asyncio.AbstractEventLoop | None:
    """The loop on whose behalf this thread runs synchronous code."""
    return getattr(SyncToAsync.threadlocal, "main_event_loop", None)


def complete(function: Callable[[], Coroutine[Any, Any, None]], loop: asyncio.AbstractEventLoop | None) -> None:
    """Run it so that its queries come back to this thread. The request's own thread is busy or gone."""
    state = vars(SyncToAsync.threadlocal)
    before = state.copy()
    if loop:
        state.update(main_event_loop=loop, main_event_loop_pid=os.getpid())
    try:
        async_to_sync(function)()
    finally:
        state.clear()
        state.update(before)


def close_connections() -> None:
    db.connections.close_all()
