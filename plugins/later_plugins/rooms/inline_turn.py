"""A turn in a room for code that is not a job."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from contextlib import suppress
from contextvars import ContextVar
from functools import partial
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, Literal, TypeVar
from uuid import uuid4

from ..core.durations import SECOND
from ..core.errors import ConfigurationError, StoreUnavailable
from ..core.settings import settings
from ..jobs.attempts import Completion, Verdict
from ..jobs.leases import leases
from ..jobs.record import HERE, Draft
from ..jobs.running import Running, running
from ..jobs.store import job_store
from ..storage.base import Store
from ..storage.current import current_store
from ..storage.threads import Abandoned, in_thread
from ..storage.watch import watch
from .constants import UNIT
from .definition import heeds_ends
from .store import room_store

if TYPE_CHECKING:
    from ..jobs.replies import Rooms

T = TypeVar("T")

inline_turns: ContextVar[tuple[Running, ...]] = ContextVar("later_inline_turns", default=())
NO_RECORD = ""


def _room(need: Mapping[str, Any]) -> str:
    return str(need["limit"].partition(":")[0])


class InlineTurn:
    """Waits in place for its turn, in line with parked jobs, and holds any slot until the block ends."""

    names: Mapping[Any, str] = MappingProxyType({})
    """For ``Running.room_names``."""

    def __init__(
        self,
        name: str,
        rooms: Rooms,
        needs: list[dict[str, Any]],
        timeout: float | None,
        holders: Mapping[str, str] | None = None,
    ) -> None:
        """``holders`` has, for each limit that the caller is inside of already, the id of that turn."""
        self._name, self._timeout, self._holders = name, timeout, holders or {}
        self._held = [need for need in needs if need["limit"] in self._holders and heeds_ends(rooms[_room(need)])]
        lined_up = [need for need in needs if need not in self._held]
        self._draft: Draft = {"task": name, "route": str(HERE), "payload": "", "rooms": rooms, "needs": lined_up}

    def __enter__(self) -> None:
        inline_turns.set((*inline_turns.get(), self.wait(lambda: None)))

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        self.leave(self._pop(), error)

    async def __aenter__(self) -> None:
        turn = await in_thread(self.wait, discard=self.leave)
        inline_turns.set((*inline_turns.get(), turn))

    async def __aexit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        turn = self._pop()
        await in_thread(lambda _: self.leave(turn, error))

    def wait(self, check: Callable[[], None]) -> Running:
        store = current_store()
        turn = self._take_turn(store, check) if self._draft["needs"] else Running(store, NO_RECORD, "here")
        turn.room_names = self.names
        try:
            turn.needs = [*turn.needs, *(self._pass_inside(store, need, check) for need in self._held)]
        except BaseException:
            self.leave(turn, Abandoned())
            raise
        return turn

    def _pass_inside(self, store: Store, need: dict[str, Any], check: Callable[[], None]) -> dict[str, Any]:
        """Pays the rate alone, and ahead of the line: those in it may be waiting for the caller's own slot."""
        reply: dict[str, int] = {}

        def look() -> dict[str, int] | None:
            nonlocal reply
            check()
            rooms, holder = self._draft["rooms"], self._holders[need["limit"]]
            reply = room_store(store).pass_through(rooms, need["limit"], need["cost"], holder) or {}
            return None if "wait" in reply else reply

        found = self._wait_for(store, look, lambda: reply["wait"] / 1_000)
        if not found:
            raise ConfigurationError(
                f"a cost of {need['cost'] / UNIT:g} is more than the whole capacity of the waiting room {_room(need)}"
            )
        return need | found

    def _take_turn(self, store: Store, check: Callable[[], None]) -> Running:
        if passed := self._pass_at_once(store):
            return passed
        turn = Running(store, str(uuid4()), "here", needs=self._draft["needs"])
        try:
            verdict = self._wait_in_line(turn, check)
            if verdict.refusal:
                raise ConfigurationError(verdict.refusal)
        except BaseException:
            with suppress(StoreUnavailable):  # then its place expires by itself
                job_store(turn.store).end(turn.id, "cancelled")  # first, since another caller may start it meanwhile
                self._finish(turn, "cancelled")
            raise
        leases.hold((turn.store, turn.id, turn.token))
        return turn

    def _pass_at_once(self, store: Store) -> Running | None:
        """With no record, if there is one limit, it has capacity, and the end of the turn means nothing to it."""
        need, *others = self._draft["needs"]
        if others or any(map(heeds_ends, self._draft["rooms"].values())):
            return None
        receipt = room_store(store).pass_through(self._draft["rooms"], need["limit"], need["cost"])
        return Running(store, NO_RECORD, "here", needs=[need | receipt]) if receipt else None

    def leave(self, turn: Running, error: BaseException | None = None) -> None:
        refused = error is not None and self._heed(turn, error)
        if turn.id == NO_RECORD:
            return
        leases.drop((turn.store, turn.id, turn.token))
        counts = isinstance(error, Exception) and not (refused or isinstance(error, Abandoned))
        watch(turn.store).ask_or_put_off(  # if that is lost, its slot expires by itself
            partial(self._finish, turn, "succeeded" if error is None else "failed" if counts else "cancelled")
        )

    def _heed(self, turn: Running, error: BaseException | None) -> bool:
        """Pause the turn's limits if the error is a provider's refusal, and return whether it is."""
        from .providers.feedback import refusal_in
        from .retry_after import MOST_WAIT

        turns = [turn, *reversed(inline_turns.get()), running.get()]
        if not (refusal := refusal_in(error, list(filter(None, turns)))):
            return False

        def refuse() -> None:
            # With no job to count its refusals, there is no back-off to take the place of a wait of zero.
            wait = min(refusal.wait.counted_from(turn.store.now()), MOST_WAIT) or SECOND
            needs = [need for need in turn.needs if refusal.limits is None or need["limit"] in refusal.limits]
            if needs:
                room_store(turn.store).refuse(turn.id, needs, wait, refusal.wait.guessed)

        with suppress(StoreUnavailable):
            watch(turn.store).ask(refuse)
        return True

    def _wait_in_line(self, turn: Running, check: Callable[[], None], inside: Any = None) -> Verdict:
        """``inside`` is for ``poll_turn``. Unless it stays, the first verdict is the last."""
        draft, due_in = {**self._draft, "id": turn.id} | ({"inside": inside} if inside else {}), 0

        def look() -> Verdict | None:
            nonlocal due_in
            check()
            verdict, due_in = room_store(turn.store).poll_turn(draft, turn.token)
            return verdict if verdict.action == "run" or (inside and not inside["stays"]) else None

        def pause() -> float:
            return min(due_in / 1_000, settings().lease / 3_000)

        return self._wait_for(turn.store, look, pause)

    def _wait_for(self, store: Store, look: Callable[[], T | None], pause: Callable[[], float]) -> T:
        from ..jobs.takings import ready_topic

        what = f"a turn in the waiting room {self._name!r}"
        return store.wait_for(ready_topic(str(HERE)), look, self._timeout, what, pause)

    @staticmethod
    def _finish(turn: Running, state: Literal["succeeded", "failed", "cancelled"]) -> None:
        job_store(turn.store).finish(Completion(turn.id, turn.token, state))

    @staticmethod
    def _pop() -> Running:
        *outer, turn = inline_turns.get()
        inline_turns.set(tuple(outer))
        return turn
