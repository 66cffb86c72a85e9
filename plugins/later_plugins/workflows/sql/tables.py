"""The tables that ``engine/tables.py`` asks for."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from ...jobs.engine.tables import ShareToDelete
from ...jobs.sql.tables import SqlTable
from ...storage.sql import Queries
from ...storage.sqlite import Step
from ..engine.tables import Tables

SQL = Queries(Path(__file__).parent / "workflows.sql")


def tables_of(step: Step) -> Tables:
    return Tables(
        SqlRunTable(step), SqlPartTable(step), SqlChoreTable(step), SqlTimerTable(step), SqlJournalTable(step)
    )


class SqlRunTable(SqlTable):
    def load(self, run_id: str) -> str | None:
        return self._text(SQL.load, run_id)

    def save(self, run_id: str, record: str) -> None:
        self._step.execute(SQL.save, {"id": run_id, "record": record})

    def delete(self, run_id: str) -> None:
        self._step.execute(SQL.delete, (run_id,))

    def page(self, after: int) -> Sequence[tuple[int, str]]:
        return self._step.execute(SQL.page, (after,)).fetchall()


class SqlPartTable(SqlTable):
    def get(self, run_id: str, name: str) -> str | None:
        return self._text(SQL.part, run_id, name)

    def set(self, run_id: str, parts: Mapping[str, str]) -> None:
        self._step.executemany(SQL.set_part, [(run_id, *part) for part in parts.items()])

    def delete(self, run_id: str, name: str) -> None:
        self._step.execute(SQL.delete_part, (run_id, name))

    def delete_some(self, run_id: str, share: ShareToDelete) -> None:
        self._delete_some(share, SQL.part_sizes, SQL.delete_part_row, run_id)


class SqlChoreTable(SqlTable):
    def add(self, run_id: str, chore: str, places: Iterable[int]) -> None:
        self._step.executemany(SQL.add_chore, [(run_id, chore, place) for place in places])

    def pop(self, run_id: str) -> tuple[str, int] | None:
        for rowid, chore, place in self._step.execute(SQL.next_chore, (run_id,)).fetchall():
            self._step.execute(SQL.delete_chore, (rowid,))
            return chore, place
        return None


class SqlTimerTable(SqlTable):
    def set(self, name: str, due: int) -> None:
        self._step.execute(SQL.set_timer, (name, due))

    def delete(self, name: str) -> None:
        self._step.execute(SQL.delete_timer, (name,))

    def due(self, time: int, count: int) -> list[str]:
        return self._step.column(SQL.due, (time, count))

    def next_due(self) -> int | None:
        return self._number(SQL.next_time)


class SqlJournalTable(SqlTable):
    def entry(self, key: str, name: str) -> str | None:
        return self._text(SQL.entry, key, name)

    def add(self, key: str, name: str, value: str) -> None:
        self._step.execute(SQL.add_entry, (key, name, value))

    def about(self, key: str) -> str | None:
        return self.entry(key, "")

    def set_about(self, key: str, about: str) -> None:
        self._step.execute(SQL.describe_journal, (key, about))

    def delete_some(self, key: str, share: ShareToDelete) -> None:
        self._delete_some(share, SQL.entry_sizes, SQL.delete_entry, key)
