"""The tables of streams on SQLite, as ``engine/tables.py`` describes them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager
from pathlib import Path

from ...jobs.sql.tables import SqlTable
from ...storage.sql import Queries
from ...storage.sqlite import Step
from ..constants import STALE_GROUPS_PER_SWEEP, STREAMS_PER_SWEEP
from ..engine.tables import GroupKey, NewEvent, Span

SQL = Queries(Path(__file__).parent / "streams.sql")


class SqlTables(SqlTable):
    def __init__(self, step: Step) -> None:
        super().__init__(step)
        self.now = step.now

    def notify(self, topic: str) -> None:
        self._step.notify(topic)

    def stream(self, name: str) -> str | None:
        return self._text(SQL.stream, name)

    def add_stream(self, name: str, record: str) -> None:
        self._step.execute(SQL.add_stream, (record, name))

    def save_stream(self, name: str, record: str) -> None:
        self._step.execute(SQL.save_stream, (record, name))

    def stream_names(self, after: str) -> list[str]:
        return self._step.column(SQL.names, (after,))

    def set_trim_time(self, name: str, time: int | None) -> None:
        self._step.execute(SQL.set_trim_at, (time, name))

    def streams_to_trim(self) -> list[str]:
        return self._step.column(SQL.to_trim, (self.now, STREAMS_PER_SWEEP))

    def next_trim_time(self) -> int | None:
        return self._number(SQL.next_trim)

    def schemas(self, stream: str) -> dict[str, str]:
        return dict(self._step.execute(SQL.schemas, (stream,)).fetchall())

    def set_schema(self, stream: str, name: str, text: str | None) -> None:
        if text is None:
            self._step.execute(SQL.drop_schema, (stream, name))
        else:
            self._step.execute(SQL.set_schema, (stream, name, text))

    def append(self, events: Sequence[NewEvent]) -> None:
        self._step.executemany(SQL.append, events)

    def events(self, stream: str, start: int, count: int) -> list[str]:
        return self._step.column(SQL.events, (stream, start, count))

    def entries(self, stream: str, start: int, count: int) -> AbstractContextManager[Iterable[tuple[str, int, str]]]:
        return closing(self._step.execute(SQL.entries, (stream, start, count)))

    def due_times(self, stream: str, start: int, count: int) -> AbstractContextManager[Iterable[tuple[int]]]:
        return closing(self._step.execute(SQL.dues, (stream, start, count)))

    def delete_events(self, stream: str, before: int) -> None:
        self._step.execute(SQL.trim, (stream, before))

    def group(self, key: GroupKey) -> str | None:
        return self._text(SQL.group, *key)

    def groups(self, stream: str) -> list[tuple[str, str, int | None]]:
        return self._step.execute(SQL.groups, (stream,)).fetchall()

    def save_group(self, key: GroupKey, record: str, declared: int | None) -> None:
        self._step.execute(SQL.save_group, (*key, record, declared))

    def delete_group(self, key: GroupKey) -> None:
        for query in (SQL.drop_group, SQL.drop_spans, SQL.drop_copies):
            self._step.execute(query, key)

    def stale_groups(self, declared_by: int) -> list[str]:
        return self._step.column(SQL.stale, (declared_by, STALE_GROUPS_PER_SWEEP))

    def add_span(self, key: GroupKey, span: Span) -> None:
        self._step.execute(SQL.add_span, (*key, *span))

    def delete_span(self, key: GroupKey, first: int) -> None:
        self._step.execute(SQL.drop_span, (*key, first))

    @contextmanager
    def spans_down_from(self, key: GroupKey, offset: int, count: int) -> Iterator[Iterable[Span]]:
        with closing(self._step.execute(SQL.spans_down_from, (*key, offset, count))) as rows:
            yield map(Span._make, rows)

    def first_due_span(self, key: GroupKey) -> Span | None:
        rows = self._step.execute(SQL.first_due, (*key, self.now)).fetchall()
        return Span(*rows[0]) if rows else None

    def next_due_time(self, key: GroupKey) -> int | None:
        return self._number(SQL.next_due, *key)

    def add_dead(self, key: GroupKey, first: int, events: Sequence[str], deliveries: int, reason: str | None) -> None:
        rows = [(*key, offset, deliveries, reason, text) for offset, text in enumerate(events, first)]
        self._step.executemany(SQL.mark_dead, rows)

    def copy(self, key: GroupKey, offset: int) -> str | None:
        return self._text(SQL.copy, *key, offset)

    def delete_copy(self, key: GroupKey, offset: int) -> None:
        self._step.execute(SQL.drop_copy, (*key, offset))

    def dead(self, key: GroupKey, start: int, count: int) -> list[tuple[int, int, str, str]]:
        return self._step.execute(SQL.dead, (*key, start, count)).fetchall()

    def count_dead(self, key: GroupKey) -> int:
        return int(self._step.value(SQL.count_dead, key))

    def revive(self, key: GroupKey, offset: int) -> bool:
        return self._step.execute(SQL.revive, (*key, offset)).rowcount > 0

    def delete_dead(self, key: GroupKey, start: int) -> None:
        self._step.execute(SQL.drop_dead_from, (*key, start))
