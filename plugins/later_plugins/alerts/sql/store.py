"""``AlertStore`` on SQLite, where alerts are among the store's single values."""

from __future__ import annotations

from collections.abc import Mapping

from ...jobs.engine.alerts import PREFIX
from ...storage.reading import SqliteQueries

_STARTING = "FROM later_meta WHERE name > :start AND name < :start || char(127)"


class SqliteAlerts(SqliteQueries):
    def read(self) -> tuple[int, dict[str, str]]:
        rows = self._rows(f"SELECT name, value {_STARTING}", {"start": PREFIX})
        return self._store.now(), {name.removeprefix(PREFIX): str(value) for name, value in rows}

    def swap(self, old: str, new: str, taken: Mapping[str, int]) -> bool:
        with self._store.step() as step:
            if (step.get(f"{PREFIX}ledger") or "") != old:
                return False
            step.set(f"{PREFIX}ledger", new)
            for kind, count in taken.items():
                if step.get(PREFIX + kind) == count:
                    step.execute(f"DELETE {_STARTING}", {"start": f"{PREFIX}{kind}:"})
            return True
