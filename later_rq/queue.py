"""The library's features as methods of a queue."""

from __future__ import annotations

from collections.abc import Callable, Coroutine, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, overload

import rq

from later_plugins.batches.batch import Batch
from later_plugins.batches.options import BatchOptions
from later_plugins.core.calls import Call, Result
from later_plugins.core.durations import Duration
from later_plugins.core.errors import ConfigurationError
from later_plugins.jobs.handle import JobHandle
from later_plugins.schedule.deferred import DeferOptions, defer
from later_plugins.schedule.every import EveryOptions, every
from later_plugins.schedule.recurring import Schedule
from later_plugins.schedule.rule import CelerySchedule, Rule

from .host import RQHost, call

if TYPE_CHECKING:
    from typing_extensions import TypeVarTuple, Unpack

    Arguments = TypeVarTuple("Arguments")


class QueueMixin:
    """Put it before ``rq.Queue`` in the bases of your own. Its calls use the queue's own settings."""

    # Only arguments given in place can be checked against the function: those in args= and kwargs= cannot.
    @overload
    def defer(
        self,
        function: Callable[[Unpack[Arguments]], Coroutine[Any, Any, Result]],
        /,
        *arguments: Unpack[Arguments],
        **when: Unpack[DeferOptions],
    ) -> JobHandle[Result]: ...
    @overload
    def defer(
        self,
        function: Callable[[Unpack[Arguments]], Result],
        /,
        *arguments: Unpack[Arguments],
        **when: Unpack[DeferOptions],
    ) -> JobHandle[Result]: ...
    @overload
    def defer(self, function: Call[Result], /, **when: Unpack[DeferOptions]) -> JobHandle[Result]: ...
    @overload
    def defer(self, function: str, /, *arguments: Any, **when: Unpack[DeferOptions]) -> JobHandle[Any]: ...
    @overload
    def defer(
        self,
        function: Callable[..., object] | str,
        /,
        *arguments: Any,
        args: Sequence[Any],
        kwargs: Mapping[str, Any] | None = None,
        **when: Unpack[DeferOptions],
    ) -> JobHandle[Any]: ...
    @overload
    def defer(
        self,
        function: Callable[..., object] | str,
        /,
        *arguments: Any,
        kwargs: Mapping[str, Any] | None,
        **when: Unpack[DeferOptions],
    ) -> JobHandle[Any]: ...
    def defer(  # type: ignore[misc]  # mypy does not see that *arguments: Any takes any Arguments
        self,
        function: Any,
        /,
        *arguments: Any,
        args: Sequence[Any] = (),
        kwargs: Mapping[str, Any] | None = None,
        **when: Unpack[DeferOptions],
    ) -> JobHandle:
        """``queue.defer(remind, 7, delay="10m")``. Keywords are those of ``defer``; the function's go in ``kwargs``."""
        return defer(self._later_call(function, *arguments, *args, **kwargs or {}), **self._later_defaults() | when)

    @overload
    def every(
        self,
        rule: Duration | Rule | CelerySchedule,
        function: Callable[[Unpack[Arguments]], object],
        /,
        *arguments: Unpack[Arguments],
        **options: Unpack[EveryOptions],
    ) -> Schedule: ...
    @overload
    def every(
        self,
        rule: Duration | Rule | CelerySchedule,
        function: Call | str,
        /,
        *arguments: Any,
        **options: Unpack[EveryOptions],
    ) -> Schedule: ...
    @overload
    def every(
        self,
        rule: Duration | Rule | CelerySchedule,
        function: Callable[..., object] | str,
        /,
        *arguments: Any,
        args: Sequence[Any],
        kwargs: Mapping[str, Any] | None = None,
        **options: Unpack[EveryOptions],
    ) -> Schedule: ...
    @overload
    def every(
        self,
        rule: Duration | Rule | CelerySchedule,
        function: Callable[..., object] | str,
        /,
        *arguments: Any,
        kwargs: Mapping[str, Any] | None,
        **options: Unpack[EveryOptions],
    ) -> Schedule: ...
    def every(  # type: ignore[misc]
        self,
        rule: Duration | Rule | CelerySchedule,
        function: Any,
        /,
        *arguments: Any,
        args: Sequence[Any] = (),
        kwargs: Mapping[str, Any] | None = None,
        **options: Unpack[EveryOptions],
    ) -> Schedule:
        """``queue.every("10m", sync, 7)``. Keywords are those of ``every``; the function's go in ``kwargs``."""
        return every(rule, self._later_call(function, *arguments, *args, **kwargs or {}), **options)

    def batch(self, id: str | None = None, **options: Unpack[BatchOptions]) -> Batch:
        """A ``Batch`` whose calls go to this queue, unless they name another."""
        return Batch(id, **options).through(self._later_host, self._later_call)

    @cached_property
    def _later_host(self) -> RQHost:
        return RQHost(queue=self)

    def _later_defaults(self) -> DeferOptions:
        return {}

    def _later_call(self, function: Any, /, *args: Any, **kwargs: Any) -> Call:
        if isinstance(function, Call) and (args or kwargs):
            raise ConfigurationError(f"a job's arguments go in its call: write call({function.task}, ...) with them")
        given = function if isinstance(function, Call) else call(function, *args, **kwargs)
        return replace(given, host=self._later_host) if isinstance(given.host, RQHost) else given


class Queue(QueueMixin, rq.Queue):
    pass
