"""The followers of a coalesced call, on Celery."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from celery import Task, signals
from celery.app.task import Context
from celery.backends.base import DisabledBackend
from celery.exceptions import Reject
from kombu import serialization

from later_plugins.core.calls import overrides
from later_plugins.core.messages import Outgoing
from later_plugins.jobs.attempts import Completion
from later_plugins.runtime.arrival import job_id_of
from later_plugins.runtime.followers import EndedAttempt, HostItems, Item, ItemCall
from later_plugins.runtime.runtime import WorkerRuntime

from .envelope import Envelope
from .internals import trace_apart
from .tracking import KEY, Tracking, arguments_of

_ARGUMENTS = ("args", "kwargs")


class CeleryItems(HostItems):
    """A success that nobody listens for is only stored. Any other outcome goes through Celery's own tracer."""

    def __init__(self, runtime: WorkerRuntime, task: Any) -> None:
        self._runtime, self._task = runtime, task
        self._opened: dict[str, tuple[Envelope, Any]] = {}
        self._keeps_results = not isinstance(task.backend, DisabledBackend)
        hooked = any(overrides(task, Task, name) for name in ("on_success", "after_return"))
        self._is_watched = hooked or signals.task_success.has_listeners(task)
        self.time_limit = self._time_limits(task.request.timelimit)

    def calls(self, jobs: Sequence[Outgoing], most_bytes: int) -> Iterator[ItemCall | None]:
        accept = serialization.prepare_accept_content(self._task.app.conf.accept_content)
        for job in jobs:
            found = None
            with suppress(Exception):
                envelope = Envelope.loads(job.payload)
                body = serialization.loads(
                    envelope.body, envelope.content_type, envelope.content_encoding, accept=accept
                )
                time_limit = self._time_limits((body if isinstance(body, dict) else envelope.headers).get("timelimit"))
                found = ItemCall(*arguments_of(body), time_limit, envelope.headers)
                self._opened[job.ticket.id] = envelope, body
            yield found

    def end(self, item: Item) -> Completion:
        envelope, body = self._opened[item.job.ticket.id]
        is_linked = isinstance(body, dict) or any((body[2] or {}).values())
        if not (self._is_watched or is_linked or isinstance(item.result, BaseException)):
            ignored = envelope.headers.get("ignore_result")
            with suppress(Exception):  # the tracer meets the same error, and fails the task with it
                if not (self._task.ignore_result if ignored is None else ignored) and self._keeps_results:
                    request = Context(self._request(item.job, envelope, body))
                    self._task.backend.mark_as_done(request.id, item.result, request)
                return item.completion()
        return self._trace(item, self._request(item.job, envelope, body))

    def _time_limits(self, given: Sequence[float | None] | None) -> tuple[float | None, float | None]:
        hard, soft = given or (None, None)
        return hard or self._task.time_limit, soft or self._task.soft_time_limit

    def _request(self, job: Outgoing, envelope: Envelope, body: Any) -> dict[str, Any]:
        """As a worker's main process makes it."""
        named, (args, kwargs) = envelope.named(job), arguments_of(body)
        delivery = {"exchange": "", "routing_key": job.queue, **(named.delivery or {})}
        delivery |= {"priority": named.properties.get("priority"), "redelivered": job.redelivered}
        return {
            **named.headers,
            **((body if isinstance(body, dict) else body[2]) or {}),
            **{name: named.properties.get(name) for name in ("reply_to", "correlation_id")},
            "id": job_id_of(job.ticket),
            "properties": named.properties,
            "hostname": self._task.request.hostname,
            "delivery_info": delivery,
            "eta": named.eta,
            "args": args,
            "kwargs": kwargs,
        }

    def _trace(self, item: Item, request: dict[str, Any]) -> Completion:
        attempt = _Replayed(self._runtime, item, self._task)
        start = item.start
        request[KEY] = Tracking(start.ticket, start.token, item.job.queue, start, ended=attempt)
        trace_apart(self._task, request)
        if isinstance(item.result, Reject) and not vars(item.result)["requeue"]:  # the tracer stores none
            keeps = not self._task.ignore_result or self._task.store_errors_even_if_ignored
            self._task.backend.mark_as_failure(request["id"], item.result, request=Context(request), store_result=keeps)
        return attempt.ended


class _Replayed(EndedAttempt):
    """A body's ``retry()`` was for the leader's request. It is made again for this one, which has its own count."""

    def __init__(self, runtime: WorkerRuntime, item: Item, task: Any) -> None:
        super().__init__(runtime, item)
        self._raised = item.result
        requests = reversed(task.request_stack.stack)
        self._task, self._retry = task, next(filter(None, (each.get("later_retry") for each in requests)), None)

    def replay(self) -> Any:
        if not (self._retry and self._retry[0] is self._raised):
            return super().replay()
        _, args, options = self._retry
        return self._task.retry(None, None, *args[2:], **{n: v for n, v in options.items() if n not in _ARGUMENTS})
