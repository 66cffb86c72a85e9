"""``QueueStore`` on Redis. The logic is in ``lua/``."""

from __future__ import annotations

from pathlib import Path

from ..jobs.plugins import JobScripts
from ..jobs.record import Verdict, outgoing_of
from ..jobs.redis import RedisSteps
from .store import NEAREST, Ending, Taken, Wish

_LUA = JobScripts(Path(__file__).parent / "lua")


class RedisQueues(RedisSteps):
    def turn(self, ending: Ending | None, wish: Wish | None) -> tuple[bool, Taken | None]:
        reply = self._run(
            _LUA.turn,
            ending=ending and {name: value for name, value in vars(ending).items() if value is not None},
            wish=wish and vars(wish) | {"unlimited": dict.fromkeys(wish.unlimited, True)},
        )
        if not (wish and (found := reply.get("taken"))):
            return reply["counted"], None
        job = outgoing_of(self._store.id, found)
        verdict = Verdict(**found["verdict"]) if "verdict" in found else None
        taken = Taken(job.ticket, wish.token, job.task, found["route"], job.payload, found.get("retried", 0), verdict)
        return reply["counted"], taken

    def abandoned(self, broker: str) -> bool:
        return bool(self._run(_LUA.abandoned, broker=broker, budget=NEAREST)["found"])
