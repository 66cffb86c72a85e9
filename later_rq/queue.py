"""The library's features as methods of a queue."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import rq

from later_plugins.batches.batch import Batch
from later_plugins.core.calls import Call
from later_plugins.core.durations import Duration
from later_plugins.core.errors import ConfigurationError
from later_plugins.jobs.handle import JobHandle
from later_plugins.schedule.deferred import defer
from later_plugins.schedule.recurring import Schedule, every
from later_plugins.schedule.rule import Rule

from .host import RQHost, call


class QueueMixin:
    """Put it before ``rq.Queue`` in the bases of your own. Its calls use the queue's own settings."""

    def defer(
        self,
        function: Any,
        /,
        *arguments: Any,
        args: Sequence[Any] = (),
        kwargs: Mapping[str, Any] | None = None,
        **when: Any,
    ) -> JobHandle:
        """``queue.defer(remind, 7, delay="10m")``. Keywords are those of ``defer``; the function's go in ``kwargs``."""
        return defer(self._later_call(function, *arguments, *args, **kwargs or {}), **when)

    def every(
        self,
        rule: Duration | Rule,
        function: Any,
        /,
        *arguments: Any,
        args: Sequence[Any] = (),
        kwargs: Mapping[str, Any] | None = None,
        **options: Any,
    ) -> Schedule:
        """``queue.every("10m", sync, 7)``. Keywords are those of ``every``; the function's go in ``kwargs``."""
        return every(rule, self._later_call(function, *arguments, *args, **kwargs or {}), **options)

    def batch(self, id: str | None = None, **options: Any) -> Batch:
        """A ``Batch`` whose calls go to this queue, unless they name another."""
        return Batch(id, **options).through(self._later_host, self._later_call)

    @cached_property
    def _later_host(self) -> RQHost:
        return RQHost(queue=self)

    def _later_call(self, function: Any, /, *args: Any, **kwargs: Any) -> Call:
        if isinstance(function, Call) and (args or kwargs):
            raise ConfigurationError(f"a job's arguments go in its call: write call({function.task}, ...) with them")
        given = function if isinstance(function, Call) else call(function, *args, **kwargs)
        return replace(given, host=self._later_host) if isinstance(given.host, RQHost) else given


class Queue(QueueMixin, rq.Queue):
    pass
