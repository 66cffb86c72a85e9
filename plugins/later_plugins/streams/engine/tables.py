"""What the engine of streams needs of a store, within one transaction. Records and events are JSON text."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager
from typing import NamedTuple, Protocol

GroupKey = tuple[str, str]
"""The name of a stream, and that of one of its groups."""

NewEvent = tuple[str, int, int, bool, str, str]
"""Its stream, offset and due time, whether it is delayed, its type and its text."""


class Span(NamedTuple):
    """Consecutive offsets that a group has passed and not finished with."""

    first: int
    last: int
    deliveries: int
    due: int
    copied: bool = False
    """It is one revived event, which is read from its copy and not from the log."""


class LogTables(Protocol):
    now: int

    def notify(self, topic: str) -> None:
        """Wake the topic's listeners once the transaction has committed."""

    def stream(self, name: str) -> str | None: ...

    def add_stream(self, name: str, record: str) -> None: ...

    def save_stream(self, name: str, record: str) -> None: ...

    def stream_names(self, after: str) -> list[str]:
        """A page of them, in order."""

    def set_trim_time(self, name: str, time: int | None) -> None: ...

    def streams_to_trim(self) -> list[str]:
        """A few of those whose time has come, the earliest first."""

    def next_trim_time(self) -> int | None: ...

    def schemas(self, stream: str) -> dict[str, str]: ...

    def set_schema(self, stream: str, name: str, text: str | None) -> None: ...

    def append(self, events: Sequence[NewEvent]) -> None: ...

    def events(self, stream: str, start: int, count: int) -> list[str]: ...

    def entries(self, stream: str, start: int, count: int) -> AbstractContextManager[Iterable[tuple[str, int, str]]]:
        """Each event's type, due time (0 unless it is delayed) and text. The reader may stop early."""

    def due_times(self, stream: str, start: int, count: int) -> AbstractContextManager[Iterable[tuple[int]]]: ...

    def delete_events(self, stream: str, before: int) -> None: ...


class GroupTables(Protocol):
    def group(self, key: GroupKey) -> str | None: ...

    def groups(self, stream: str) -> list[tuple[str, str, int | None]]:
        """Each group's name and record, and the first offset of its spans."""

    def save_group(self, key: GroupKey, record: str, declared: int | None) -> None: ...

    def delete_group(self, key: GroupKey) -> None:
        """With its spans and copies."""

    def stale_groups(self, declared_by: int) -> list[str]:
        """A few, as ``"<stream> <group>"``, that were last declared at this time or before."""

    def add_span(self, key: GroupKey, span: Span) -> None: ...

    def delete_span(self, key: GroupKey, first: int) -> None: ...

    def spans_down_from(self, key: GroupKey, offset: int, count: int) -> AbstractContextManager[Iterable[Span]]:
        """Those that begin at this offset or before it, the latest first."""

    def first_due_span(self, key: GroupKey) -> Span | None: ...

    def next_due_time(self, key: GroupKey) -> int | None: ...


class CopyTables(Protocol):
    """A group's copies of events. One is dead while it has a reason, and revived when it has none."""

    def add_dead(self, key: GroupKey, first: int, events: Sequence[str], deliveries: int, reason: str | None) -> None:
        """Copy consecutive events."""

    def copy(self, key: GroupKey, offset: int) -> str | None: ...

    def delete_copy(self, key: GroupKey, offset: int) -> None: ...

    def dead(self, key: GroupKey, start: int, count: int) -> list[tuple[int, int, str, str]]:
        """Each dead event's offset, deliveries, reason and text."""

    def count_dead(self, key: GroupKey) -> int: ...

    def revive(self, key: GroupKey, offset: int) -> bool:
        """Clear a copy's reason, and return whether it had one."""

    def delete_dead(self, key: GroupKey, start: int) -> None: ...


class Tables(LogTables, GroupTables, CopyTables, Protocol):
    pass
