"""Public names that are imported at first use, so that importing one part of a package does not cost the rest."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from importlib import import_module
from typing import Any

_NAMES = {
    "alerts.alert": ("Alert",),
    "alerts.hooks": ("on_alert",),
    "batches.batch": ("Batch", "current_batch"),
    "batches.results": ("BatchResults", "BatchStatus"),
    "coalescing.decorator": ("coalesce",),
    "core.call_types": ("PartialCall",),
    "core.calls": ("Call",),
    "core.errors": (
        "BatchNotFound",
        "ConfigurationError",
        "Failure",
        "JobAborted",
        "JobFailed",
        "JobNotFound",
        "LaterError",
        "SchemaError",
        "SerializationError",
        "StoreUnavailable",
        "WaitTimeout",
    ),
    "jobs.finding": ("FoundJobs", "find_jobs"),
    "jobs.handle": ("JobHandle",),
    "rooms.definition": ("Breaker",),
    "rooms.providers.checking": ("check_quota",),
    "rooms.providers.provider": ("Provider",),
    "rooms.providers.reply": ("Reply",),
    "rooms.retry_after": ("RetryAfter", "WaitedTooLong"),
    "rooms.room": ("WaitingRoom", "waiting_room"),
    "rooms.status": ("RoomStatus",),
    "schedule.deferred": ("NoWorkerWarning", "defer", "defer_async"),
    "schedule.every": ("every",),
    "schedule.occurrences": ("Occurrence", "current_occurrence"),
    "schedule.recurring": ("Schedule", "ScheduleNotFound", "ScheduleStatus"),
    "schedule.rule": ("Rule",),
    "streams.consumer": ("Consumer", "DeadEvent", "EventsMissed"),
    "streams.event": ("Event",),
    "streams.events": ("emit", "emit_async", "on"),
    "streams.status": ("GroupStatus", "StreamStatus"),
    "streams.stream": ("Stream",),
    "workflows.current": ("CurrentStep", "current_step"),
    "workflows.journal": ("journal",),
    "workflows.reading": ("RunNotFound",),
    "workflows.run": ("WorkflowRun",),
    "workflows.status": ("RunStatus", "StepStatus"),
    "workflows.workflow": ("Workflow",),
}
"""The names of ``api.py``, which type checkers read, by module. A test keeps the two the same."""

_SHARED = {name: f"later_plugins.{module}" for module, names in _NAMES.items() for name in names}

names_in_use: set[str] = set()


def lazy_exports(
    package: str, own: Mapping[str, str], on_use: Callable[[], None] = lambda: None
) -> tuple[Callable[[str], Any], Callable[[], list[str]]]:
    """A package's ``__getattr__`` and ``__dir__``: the shared names, and its ``own`` with the module of each."""

    def names() -> list[str]:
        return sorted({*_SHARED, *own})

    def get(name: str) -> Any:
        if name == "__all__":
            return names()
        if name.startswith("_") or not (module := own.get(name) or _SHARED.get(name)):
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        on_use()
        names_in_use.add(name)
        return getattr(import_module(module, package), name)

    return get, names
