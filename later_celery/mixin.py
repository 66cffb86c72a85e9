"""The library's features as methods of a task."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from later_plugins.batches.batch import Batch, current_batch
from later_plugins.core.durations import Duration
from later_plugins.jobs.handle import JobHandle
from later_plugins.rooms.room import WaitingRoom
from later_plugins.schedule.deferred import defer
from later_plugins.schedule.recurring import Schedule, every
from later_plugins.schedule.rule import Rule

from .calls import call


class TaskMixin:
    """Put it before ``celery.Task`` in the bases of a task class."""

    waiting_rooms: Sequence[WaitingRoom] = ()

    @property
    def batch(self) -> Batch | None:
        """The batch that the running job is a member of."""
        return current_batch()

    def defer(
        self, *arguments: Any, args: Sequence[Any] = (), kwargs: Mapping[str, Any] | None = None, **when: Any
    ) -> JobHandle:
        """``task.defer(7, delay="10m")``. Keywords are those of ``defer``; the task's own go in ``kwargs``."""
        return defer(call(self, *arguments, *args, **kwargs or {}), **when)

    def every(
        self,
        rule: Duration | Rule,
        /,
        *arguments: Any,
        args: Sequence[Any] = (),
        kwargs: Mapping[str, Any] | None = None,
        **options: Any,
    ) -> Schedule:
        """``task.every("10m", 7, name="sync")``. Keywords are those of ``every``; the task's own go in ``kwargs``."""
        return every(rule, call(self, *arguments, *args, **kwargs or {}), **options)
