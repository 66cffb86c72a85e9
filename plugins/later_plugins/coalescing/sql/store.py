"""``ItemStore`` on SQLite: each method runs one step of the engine in a transaction."""

from __future__ import annotations

from collections.abc import Sequence

from ...jobs.attempts import Completion, Verdict
from ...jobs.record import Needs
from ...jobs.replies import Rooms
from ...jobs.sql.steps import SqliteSteps
from ..engine import steps
from ..followers import Charged, Gathered, Moves


class SqliteItems(SqliteSteps):
    def gather(self, job_id: str, token: str, *, have: int, most: int, most_bytes: int) -> Gathered | None:
        found = self._run(steps.gather, job_id, token, have, most, most_bytes)
        return None if found is None else Gathered.load(self._id, found)

    def charge(self, job_id: str, token: str, needs: Needs) -> Charged:
        return self._run(steps.charge, job_id, token, needs)

    def put_back(
        self, job_id: str, token: str, items: Moves, rooms: Rooms | None = None, refused: bool = False
    ) -> Verdict:
        return self._run(steps.put_back, job_id, token, items, rooms, refused)

    def finish(self, job_id: str, token: str, completions: Sequence[Completion]) -> int:
        return self._run(steps.finish, job_id, token, completions)
