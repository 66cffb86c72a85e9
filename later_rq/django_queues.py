"""The queues in django-rq's settings."""

from __future__ import annotations

from functools import cache
from typing import Any

from django_rq.queues import get_queue
from django_rq.settings import get_queues_list


def configured_queue(name: str | None) -> Any:
    """The queue of that name in ``RQ_QUEUES``, if any. With no name, ``default`` or else the first by name."""
    configs = {entry["name"]: entry["connection_config"] for entry in get_queues_list()}
    name = name or ("default" if "default" in configs else next(iter(configs), ""))
    return _queue(name, repr(configs[name])) if name in configs else None


@cache
def _queue(name: str, _config: str) -> Any:
    """django-rq makes a new pool of connections each time it is asked."""
    return get_queue(name)
