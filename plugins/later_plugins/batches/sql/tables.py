"""The tables that ``engine/tables.py`` asks for."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path

from ...jobs.engine.tables import ShareToDelete
from ...jobs.sql.tables import SqlTable
from ...storage.sql import Queries
from ...storage.sqlite import Step
from ..constants import BATCHES_PER_TICK
from ..engine.tables import Tables

SQL = Queries(Path(__file__).parent / "batches.sql")


def tables_of(step: Step) -> Tables:
    return Tables(SqlBatchTable(step), SqlCallbackTable(step), SqlMemberTable(step))


class SqlBatchTable(SqlTable):
    def load(self, batch_id: str) -> str | None:
        return self._text(SQL.load, batch_id)

    def save(self, batch_id: str, timer: int, record: str) -> None:
        self._step.execute(SQL.save, (batch_id, timer, record))

    def delete(self, batch_id: str) -> None:
        self._step.execute(SQL.delete, (batch_id,))

    def page(self, after: str) -> list[str]:
        return self._step.column(SQL.page, (after,))

    def due(self, time: int) -> list[str]:
        return self._step.column(SQL.due, (time, BATCHES_PER_TICK))

    def next_due(self) -> int | None:
        return self._number(SQL.next_time)


class SqlCallbackTable(SqlTable):
    def draft(self, uid: str, name: str) -> str | None:
        return self._text(SQL.callback, uid, name)

    def set(self, uid: str, drafts: Mapping[str, str]) -> None:
        self._step.executemany(SQL.set_callback, [(uid, *callback) for callback in drafts.items()])

    def delete(self, uid: str) -> None:
        self._step.execute(SQL.delete_callbacks, (uid,))


class SqlMemberTable(SqlTable):
    def add(self, uid: str, position: int, key: str, *, job: str | None = None, child: str | None = None) -> None:
        self._step.execute(SQL.add_member, (uid, position, key, job, child))

    def id_of(self, uid: str, key: str) -> str | None:
        return self._text(SQL.member, uid, key)

    def is_child(self, uid: str, key: str) -> bool:
        return bool(self._step.value(SQL.child, (uid, key)))

    def between(self, uid: str, start: int, stop: int) -> Sequence[tuple[str, str, str | None]]:
        return self._step.execute(SQL.members, (uid, start, stop)).fetchall()

    def end(self, uid: str, key: str, result: str | None, error: str | None, rerun: str | None) -> None:
        self._step.execute(SQL.end_member, (result, error, rerun, uid, key))

    def rerun(self, uid: str, key: str) -> str | None:
        return self._text(SQL.rerun, uid, key)

    def has_reruns(self, uid: str) -> bool:
        return bool(self._step.value(SQL.has_reruns, (uid,)))

    def forget_error(self, uid: str, key: str) -> bool:
        return self._step.execute(SQL.forget_error, (uid, key)).rowcount > 0

    def outcomes(self, uid: str, part: str, start: int, stop: int) -> str:
        pairs = self._step.value(SQL.results, {"part": part, "uid": uid, "start": start, "stop": stop})
        return f"{{{pairs or ''}}}"

    def discard(self, uid: str) -> None:
        self._step.execute(SQL.discard, (uid,))

    def next_discarded(self) -> str | None:
        return self._text(SQL.trash)

    def delete_some(self, uid: str, share: ShareToDelete) -> None:
        self._delete_some(share, SQL.member_sizes, SQL.delete_member, uid)

    def forget_discarded(self, uid: str) -> None:
        self._step.execute(SQL.empty_trash, (uid,))
