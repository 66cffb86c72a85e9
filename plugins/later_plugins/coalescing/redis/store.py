"""``ItemStore`` on Redis. The logic is in ``lua/``."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from ...core.records import compact
from ...jobs.attempts import Completion, Verdict
from ...jobs.record import Needs
from ...jobs.redis.store import RedisSteps
from ...jobs.replies import Rooms
from ...storage.scripts import Scripts
from ..followers import Charged, Gathered, Moves

_LUA = Scripts(Path(__file__).parent / "lua")


class RedisItems(RedisSteps):
    def gather(self, job_id: str, token: str, *, have: int, most: int, most_bytes: int) -> Gathered | None:
        found = self._run(_LUA.gather, id=job_id, token=token, have=have, most=most, most_bytes=most_bytes)
        if found is None:
            return None
        return Gathered.load(self._store.id, found, task=found["task"], route=found["route"], state="running")

    def charge(self, job_id: str, token: str, needs: Needs) -> Charged:
        found = self._run(_LUA.charge, id=job_id, token=token, needs=needs)
        oversize = (found["limit"], found["capacity"]) if "limit" in found else None
        return Charged(Verdict(**found["verdict"]), oversize, "must_go_back" in found)

    def put_back(
        self, job_id: str, token: str, items: Moves, rooms: Rooms | None = None, refused: bool = False
    ) -> Verdict:
        return Verdict(**self._run(_LUA.put_back, id=job_id, token=token, items=items, rooms=rooms, refused=refused))

    def finish(self, job_id: str, token: str, completions: Sequence[Completion]) -> int:
        return int(self._run(_LUA.finish, id=job_id, token=token, completions=list(map(compact, completions))))
