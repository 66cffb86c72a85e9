"""Puts what the library adds on a task object, and takes it off again."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from celery import Task, signals

from later_plugins.core.calls import overrides
from later_plugins.runtime.runtime import WorkerRuntime

from .bodies import call_and_await, wrappers_for
from .declarations import body_of
from .internals import set_tracer, symbol_by_name
from .outcomes import finish_attempt
from .requests import Reporting
from .tracked_task import Tracked

if TYPE_CHECKING:
    _Task = Any
else:
    _Task = object


class AwaitedOutside(_Task):  # type: ignore[misc]
    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return call_and_await(self, super().__call__, args, kwargs)


def install(task: Any, runtime: WorkerRuntime) -> Callable[[], None] | None:
    """Returns what undoes it, or ``None`` if the task has it all already."""
    if isinstance(task, Tracked):
        return None
    own, before = type(task), dict(vars(task))
    request = type("Request", (Reporting, symbol_by_name(task.Request)), {"_later_runtime": runtime})
    added: dict[str, Any] = {"Request": request, "_later_runtime": runtime}
    is_async = inspect.iscoroutinefunction(inspect.unwrap(body_of(task)))
    awaits_outside = is_async and bool(overrides(task, Task, "__call__"))
    added |= wrappers_for(task, awaits_outside=awaits_outside)
    bases = (Tracked, AwaitedOutside, own) if awaits_outside else (Tracked, own)
    task.__class__ = type(own.__name__, bases, {"__module__": own.__module__, "__doc__": own.__doc__})
    vars(task).update(added)
    signals.task_postrun.connect(finish_attempt, dispatch_uid="later")

    def uninstall() -> None:
        task.__class__ = own
        set_tracer(task, None)
        vars(task).pop("_later_task_rooms", None)
        for name in [name for name, value in added.items() if vars(task).get(name) is value]:
            del vars(task)[name]
            if name in before:
                setattr(task, name, before[name])

    return uninstall
