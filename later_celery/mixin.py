"""The library's features as methods of a task."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, cast

from later_plugins.batches.batch import Batch, current_batch
from later_plugins.core.durations import Duration
from later_plugins.jobs.handle import JobHandle
from later_plugins.rooms.room import WaitingRoom
from later_plugins.schedule.deferred import DeferOptions, defer
from later_plugins.schedule.every import EveryOptions, every
from later_plugins.schedule.recurring import Schedule
from later_plugins.schedule.rule import CelerySchedule, Rule

from .calls import call

if TYPE_CHECKING:
    from typing_extensions import Unpack


class TaskMixin:
    """Put it before ``celery.Task`` in the bases of a task class."""

    waiting_rooms: Sequence[WaitingRoom] = ()

    @property
    def batch(self) -> Batch | None:
        """The batch that the running job is a member of."""
        return current_batch()

    def defer(
        self,
        *arguments: Any,
        args: Sequence[Any] = (),
        kwargs: Mapping[str, Any] | None = None,
        **when: Unpack[DeferOptions],
    ) -> JobHandle:
        """``task.defer(7, delay="10m")``. Keywords are those of ``defer``; the task's own go in ``kwargs``."""
        return defer(call(cast(Any, self), *arguments, *args, **kwargs or {}), **when)

    def every(
        self,
        rule: Duration | Rule | CelerySchedule,
        /,
        *arguments: Any,
        args: Sequence[Any] = (),
        kwargs: Mapping[str, Any] | None = None,
        **options: Unpack[EveryOptions],
    ) -> Schedule:
        """``task.every("10m", 7, name="sync")``. Keywords are those of ``every``; the task's own go in ``kwargs``."""
        return every(rule, call(cast(Any, self), *arguments, *args, **kwargs or {}), **options)
