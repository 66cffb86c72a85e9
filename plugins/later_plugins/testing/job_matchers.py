"""Matchers on tasks and functions."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypedDict

from ..core.adapters import adapters
from ..core.durations import Duration
from ..core.errors import ConfigurationError
from ..core.host_api import ROOMS
from ..jobs.store import job_store
from ..rooms.definition import Breaker, Window, describe_rule
from ..rooms.room import WaitingRoom
from .harness import active
from .matcher import Match, Matcher

if TYPE_CHECKING:
    from typing_extensions import Unpack

_SHOWN = 5


class _RoomOptions(TypedDict, total=False):
    window: Window
    burst: int | None
    key: str | Callable[..., object] | None
    cost: float | str | Callable[..., float]
    concurrency: int | None
    breaker: Breaker | None


def _counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"


def _count(value: int | None) -> int | None:
    if value is not None and (isinstance(value, bool) or not isinstance(value, int) or value < 0):
        raise ConfigurationError(f"a count must be a whole number, zero or more, not {value!r}")
    return value


def same_arguments(
    args: Sequence[Any] | None,
    kwargs: Mapping[str, Any] | None,
    found_args: Sequence[Any],
    found_kwargs: Mapping[str, Any],
) -> bool:
    """Whichever of ``args`` and ``kwargs`` is ``None`` matches anything."""
    return (args is None or list(args) == list(found_args)) and (kwargs is None or dict(kwargs) == dict(found_kwargs))


def declared_on(subject: Any) -> Sequence[Any]:
    """The rooms of a task or a function, and its ``@coalesce``."""
    if isinstance(subject, WaitingRoom):
        return [subject]
    host = next((adapter.default() for adapter in adapters() if adapter.owns(subject)), None)
    return host.declarations(subject) if host else getattr(subject, ROOMS, ())


class be_only_performed(Matcher):
    """The task has a waiting room with this limit. Options that are left out may be anything."""

    def __init__(
        self,
        *,
        times: int | None = None,
        period: Duration | None = None,
        name: str | None = None,
        **options: Unpack[_RoomOptions],
    ) -> None:
        self._name = name
        self._room = WaitingRoom(times=times, period=period, **options)
        self._options: Mapping[str, object] = options

    @property
    def expected(self) -> str:
        extras = "".join(f", {name}={self._options[name]!r}" for name in ("key", "cost") if name in self._options)
        rule = describe_rule(self._room.rule).replace(" (sliding)", " (sliding)" if "window" in self._options else "")
        return f"be limited to {rule}{extras}" + (f" in the room {self._name!r}" if self._name else "")

    def match(self, subject: Any) -> Match:
        rooms = [each for each in declared_on(subject) if isinstance(each, WaitingRoom)]
        name = getattr(subject, "name", None) or getattr(subject, "__qualname__", repr(subject))
        found = "; ".join(room.rule["id"] + (f" in the room {room.name!r}" if room.name else "") for room in rooms)
        return Match(any(self._fits(room, name) for room in rooms), name, found or "no waiting room")

    def _fits(self, room: WaitingRoom, task: str) -> bool:
        ignored = {"id", "keyed"} | ({"window"} - self._options.keys())
        return (
            all(room.rule.get(name) == value for name, value in self._room.rule.items() if name not in ignored)
            and all(getattr(room, name) == self._options[name] for name in ("key", "cost") if name in self._options)
            and self._name in (None, room.name or task)
        )


class have_run(Matcher):
    """The task's body has started so many times in this test, retries included; with no count, at least once.

    With ``@coalesce`` each item counts as one run.
    """

    def __init__(
        self, count: int | None = None, *, args: Sequence[Any] | None = None, kwargs: Mapping[str, Any] | None = None
    ) -> None:
        self._count, self._args, self._kwargs = _count(count), args, kwargs

    @property
    def expected(self) -> str:
        times = "" if self._count is None else f" {_counted(self._count, 'time')}"
        given = {"args": self._args, "kwargs": self._kwargs}
        return f"have run{times}" + "".join(
            f" with {name}={value!r}" for name, value in given.items() if value is not None
        )

    def match(self, subject: object) -> Match:
        name = active().name_of(subject)
        runs = [run for run in active().runs if run.task == name]
        count = sum(same_arguments(self._args, self._kwargs, run.args, run.kwargs) for run in runs)
        notes = [f"one run failed: {run.failure}" for run in runs if run.failure][:_SHOWN]
        if count < len(runs):
            notes += [f"it ran with args={list(run.args)!r}, kwargs={dict(run.kwargs)!r}" for run in runs[:_SHOWN]]
        if not runs:
            notes.append("jobs run only in later.drain() and later.advance()")
        holds = count > 0 if self._count is None else count == self._count
        return Match(holds, name, _counted(count, "run"), notes)


class have_waiting(Matcher):
    """So many jobs of the task, or in the room, are parked; with no count, at least one."""

    def __init__(self, count: int | None = None) -> None:
        self._count = _count(count)

    @property
    def expected(self) -> str:
        return f"have {'jobs' if self._count is None else _counted(self._count, 'job')} waiting"

    def match(self, subject: object) -> Match:
        if isinstance(subject, WaitingRoom):
            name, count = str(subject.name), subject.status().waiting
        else:
            name = active().name_of(subject)
            records = (stored.job for stored in job_store(active().store).scan())
            count = sum(job.task == name and job.state == "waiting" for job in records)
        holds = count > 0 if self._count is None else count == self._count
        return Match(holds, name, f"{_counted(count, 'job')} waiting")
