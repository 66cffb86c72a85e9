"""Writes an alert to the log, and sees that a failure becomes an event in Sentry."""

from __future__ import annotations

import logging
import sys
from collections.abc import Mapping
from importlib import import_module

log = logging.getLogger("later.alerts")


def log_alert(level: int, kind: str, message: str, about: Mapping[str, object]) -> None:
    # Sentry groups events by the text around the arguments.
    text = f"{kind}: %s"
    record = log.makeRecord(log.name, level, __file__, 0, text, (message,), None, "log_alert", {"alert": about})
    sentry = sys.modules.get("sentry_sdk") if level >= logging.ERROR else None
    last_event = getattr(sentry, "last_event_id", None)  # 2.0 and 2.1 lack it, and make the event themselves
    before = last_event and last_event()
    if log.isEnabledFor(level):
        log.handle(record)
    # From its version 3 on, the SDK makes no event of a log record unless it is asked to.
    if last_event and last_event() == before:
        import_module("sentry_sdk.integrations.logging").EventHandler().handle(record)
