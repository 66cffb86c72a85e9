"""For django-rq: ``RQ = {"WORKER_CLASS": "later_rq.Worker", "QUEUE_CLASS": "later_rq.django.Queue"}``."""

from __future__ import annotations

from functools import cache
from typing import Any

from django_rq.queues import DjangoRQ, get_queue, get_result_ttl
from django_rq.settings import get_queues_list

from later_plugins.core.calls import Call
from later_plugins.schedule.deferred import DeferOptions

from .internals import commit_mode
from .queue import QueueMixin


class Queue(QueueMixin, DjangoRQ):
    """Keeps django-rq's ``COMMIT_MODE`` and ``DEFAULT_RESULT_TTL``, which a plain ``later_rq.Queue`` does not know."""

    def _later_defaults(self) -> DeferOptions:
        """Like ``enqueue``, ``defer`` waits for an open transaction unless the commit mode is ``"auto"``."""
        return {"on_commit": commit_mode(self) != "auto"}

    def _later_call(self, function: Any, /, *args: Any, **kwargs: Any) -> Call:
        call = super()._later_call(function, *args, **kwargs)
        if call.host is not self._later_host or "result_ttl" in call.options:
            return call
        return call.set(result_ttl=get_result_ttl(self.name))


def configured_queue(name: str | None) -> Any:
    """The queue of that name in ``RQ_QUEUES``, if any. With no name, ``default`` or else the first by name."""
    configs = {entry["name"]: entry["connection_config"] for entry in get_queues_list()}
    name = name or ("default" if "default" in configs else next(iter(configs), ""))
    return _queue(name, repr(configs[name])) if name in configs else None


@cache
def _queue(name: str, _config: str) -> Any:
    """django-rq makes a new pool of connections each time it is asked."""
    return get_queue(name)
