"""``QueueStore`` on Redis. The logic is in ``lua/``."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

from ..jobs.plugins import JobScripts
from ..jobs.record import Verdict, outgoing_of
from ..jobs.redis import RedisSteps
from .store import NEAREST, NEWEST, SMALL, Ending, Taken, Wish

_LUA = JobScripts(Path(__file__).parent / "lua")


class RedisQueues(RedisSteps):
    def turn(self, endings: Sequence[Ending], wish: Wish | None) -> tuple[list[str], list[Taken]]:
        reply = self._run(
            _LUA.turn,
            endings=[{name: value for name, value in vars(each).items() if value is not None} for each in endings],
            wish=wish and vars(wish) | {"unlimited": _set(wish.unlimited), "quick": _set(wish.quick)},
            most=wish and wish.most,
            small=SMALL,
        )
        return list(reply["stale"]), [self._taken(found, wish) for found in reply["taken"]] if wish else []

    def held(self, token: str) -> list[str]:
        return list(self._run(_LUA.held, token=token, budget=NEWEST))

    def abandoned(self, broker: str) -> bool:
        return bool(self._run(_LUA.abandoned, broker=broker, budget=NEAREST)["found"])

    def _taken(self, found: dict[str, Any], wish: Wish) -> Taken:
        job = outgoing_of(self._store.id, found)
        verdict = Verdict(**found["verdict"]) if "verdict" in found else None
        return Taken(job.ticket, wish.token, job.task, found["route"], job.payload, found.get("retried", 0), verdict)


def _set(names: Collection[str]) -> dict[str, bool]:
    return dict.fromkeys(names, True)
