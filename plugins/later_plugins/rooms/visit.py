"""A turn in a room for code that is not a job."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from contextvars import ContextVar
from typing import Any, Literal
from uuid import uuid4

from ..core.errors import ConfigurationError, StoreUnavailable
from ..core.settings import settings
from ..jobs.leases import leases
from ..jobs.record import HERE, Completion, Draft, Verdict, ready_topic
from ..jobs.running import Running
from ..jobs.store import Rooms, job_store
from ..storage.current import current_store
from ..storage.threads import in_thread
from .definition import heeds_ends
from .retry_after import MOST_WAIT, RetryAfter
from .store import room_store

visits: ContextVar[tuple[Running, ...]] = ContextVar("later_visits", default=())
_NO_RECORD = ""


def settle(turn: Running, room: str, need: dict[str, Any], cost: int) -> None:
    if turn.id != _NO_RECORD:
        room_store(turn.store).settle(turn.id, turn.token, room, cost)
    elif not need.get("settled"):
        need["settled"] = True
        room_store(turn.store).settle_pass(need, cost)


class Visit:
    """Waits in place for its turn, in line with parked jobs, and holds any slot until the block ends."""

    def __init__(self, name: str, rooms: Rooms, needs: list[dict[str, Any]], timeout: float | None) -> None:
        self._name = name
        self._timeout = timeout
        self._draft: Draft = {"task": name, "route": str(HERE), "payload": "", "rooms": rooms, "needs": needs}

    def __enter__(self) -> None:
        visits.set((*visits.get(), self.wait(lambda: None)))

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        self.leave(self._pop(), error)

    async def __aenter__(self) -> None:
        turn = await in_thread(self.wait, discard=self.leave)
        visits.set((*visits.get(), turn))

    async def __aexit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        turn = self._pop()
        await in_thread(lambda _: self.leave(turn, error))

    def wait(self, check: Callable[[], None]) -> Running:
        store, (need, *others) = current_store(), self._draft["needs"]
        simple = not others and not any(map(heeds_ends, self._draft["rooms"].values()))
        if simple and (receipt := room_store(store).pass_through(self._draft["rooms"], need["limit"], need["cost"])):
            return Running(store, _NO_RECORD, "here", needs=[need | receipt])

        turn = Running(store, str(uuid4()), "here", needs=self._draft["needs"])
        try:
            verdict = self._wait_in_line(turn, check)
            if verdict.refusal:
                raise ConfigurationError(verdict.refusal)
        except BaseException:
            with suppress(StoreUnavailable):  # then its place lapses by itself
                self._finish(turn, "cancelled")
                job_store(turn.store).end(turn.id, "cancelled")
            raise
        leases.hold((turn.store, turn.id, turn.token))
        return turn

    def leave(self, turn: Running, error: BaseException | None = None) -> None:
        if turn.id == _NO_RECORD and not isinstance(error, RetryAfter):
            return
        leases.drop((turn.store, turn.id, turn.token))
        with suppress(StoreUnavailable):  # then its slot lapses by itself
            if isinstance(error, RetryAfter):
                pause = min(error.wait.counted_from(turn.store.now()), MOST_WAIT)
                for need in turn.needs:
                    room_store(turn.store).control(need["limit"].partition(":")[0], need["limit"], pause=pause)
            counts = isinstance(error, Exception) and not isinstance(error, RetryAfter)
            self._finish(turn, "succeeded" if error is None else "failed" if counts else "cancelled")

    def _wait_in_line(self, turn: Running, check: Callable[[], None]) -> Verdict:
        due_in = 0

        def look() -> Verdict | None:
            nonlocal due_in
            check()
            verdict, due_in = room_store(turn.store).visit({**self._draft, "id": turn.id}, turn.token)
            return verdict if verdict.action == "run" else None

        def pause() -> float:
            return min(due_in / 1_000, settings().lease / 3_000)

        what = f"a turn in the waiting room {self._name!r}"
        return turn.store.wait_for(ready_topic(str(HERE)), look, self._timeout, what, pause)

    @staticmethod
    def _finish(turn: Running, state: Literal["succeeded", "failed", "cancelled"]) -> None:
        job_store(turn.store).finish(Completion(turn.id, turn.token, state))

    @staticmethod
    def _pop() -> Running:
        *outer, turn = visits.get()
        visits.set(tuple(outer))
        return turn
