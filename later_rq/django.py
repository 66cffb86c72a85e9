"""For django-rq: ``RQ = {"WORKER_CLASS": "later_rq.Worker", "QUEUE_CLASS": "later_rq.django.Queue"}``."""

from __future__ import annotations

from typing import Any

from django_rq.queues import DjangoRQ, get_result_ttl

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
