"""``enter(park=True)``: a job that finds no turn free gives up its slot, and starts again with one."""

from __future__ import annotations

import logging
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from ..jobs.running import Declined, Running, in_journal, journal_listener, running
from ..storage.base import Store, retry_forever
from ..storage.current import current_store
from .entries import current_entry, slots_held
from .inline_turn import NO_RECORD, InlineTurn, inline_turns

if TYPE_CHECKING:
    from ..jobs.attempts import Verdict
    from ..jobs.replies import Rooms

log = logging.getLogger("later")

MOST_STALLS = 10
"""A job that has parked so often after a call, with no new journal entry, may be repeating it, and waits in place."""


@dataclass
class Block(Running):
    """The turn of one ``with`` block."""

    counted: bool = False
    """It will be entered again after a restart, since no journal entry stands for all of it."""
    journaled: bool = False
    owed: Callable[[], Running] | None = None
    """Set while it is taken for the replay of an earlier run's block, and has paid nothing."""

    def pay(self) -> None:
        owed, self.owed = self.owed, None
        if owed:
            turn = retry_forever(owed)
            self.id, self.needs = turn.id, turn.needs


class BodyRun:
    """One run of a job's body, and what it knows of the runs before it: ``Job.turns``."""

    def __init__(self, job: Running | None, before: Mapping[str, Any] | None) -> None:
        self.job = job
        self.in_hand: str | None = before.get("limit") if before else None
        self.replays: int = before["journaled"] if before else 0
        self.stalls: int = before["stalls"] if before else 0
        self.journaled = 0
        """How many blocks have ended, each with its call in the journal, before the first without."""
        self.all_journaled, self.is_open, self.had_turn = True, True, False
        self.wanted: dict[str, Any] | None = None
        """The fields with which the job is to be parked."""
        self.refused: tuple[BaseException, Rooms, Mapping[str, Any]] | None = None

    def entry_read(self, found: bool) -> None:
        for block in inline_turns.get():
            if isinstance(block, Block):
                block.journaled = True
                if not found:
                    block.pay()

    def entry_written(self) -> None:
        self.stalls = -1

    def want(self, rooms: Rooms, need: Mapping[str, Any]) -> None:
        turns = {"limit": need["limit"], "journaled": self.journaled, "stalls": self.stalls + self.had_turn}
        if turns["stalls"] == MOST_STALLS:
            log.warning(
                "a job has given up its slot %d times and journaled nothing, so it now waits in place for the waiting "
                "room %s. Make each of its calls through journal()",
                *(MOST_STALLS, *rooms),
            )
        needs = [{"limit": need["limit"], "cost": need["cost"], "entered": True}]
        self.wanted = self.wanted or {"rooms": rooms, "needs": needs, "turns": turns}

    def note_end(self, block: Block, error: BaseException | None) -> None:
        if block.counted:
            self.all_journaled = self.all_journaled and block.journaled and error is None
            self.journaled += self.all_journaled


@contextmanager
def body_run(job: Running | None, before: Mapping[str, Any] | None, park: Callable[[Any], None]) -> Iterator[None]:
    """Around a job's body. If that asked for a turn, however it then ended, calls ``park`` and raises ``Declined``."""
    token = journal_listener.set(run := BodyRun(job, before))
    try:
        yield
    except BaseException as error:
        if job is None and run.refused and run.refused[0] is error and run.stalls < MOST_STALLS:
            run.want(*run.refused[1:])  # with no record, nothing else can make it wait
        if not run.wanted or isinstance(error, SystemExit | KeyboardInterrupt):
            raise
    finally:
        run.is_open = False
        journal_listener.reset(token)
    if run.wanted:
        park(run.wanted)
        raise Declined


def turn_for(name: str, rooms: Rooms, need: dict[str, Any], timeout: float | None, *, park: bool) -> InlineTurn:
    """Outside a job, in a coalesced call, and on a thread that lacks the job's context, the caller waits in place."""
    run, entry = journal_listener.get(), current_entry() if running.get() or park else None
    holders = slots_held(entry) if entry else None
    if not (isinstance(run, BodyRun) and run.is_open):
        return InlineTurn(name, rooms, [need], timeout, holders)
    turn = _JobTurn(name, rooms, [need], timeout, holders)
    turn.run, turn.need, turn.parks = run, need, park
    return turn


class _JobTurn(InlineTurn):
    """A turn in a job's body, which may be the one that the job has in hand."""

    run: BodyRun
    need: dict[str, Any]
    parks: bool

    def wait(self, check: Callable[[], None]) -> Running:
        run, counted = self.run, self.parks and not in_journal.get()
        if run.wanted:  # the body has swallowed the first
            raise Declined
        if counted and run.replays:
            run.replays -= 1
            store = current_store()
            return Block(store, NO_RECORD, "here", room_names=self.names, counted=True, owed=self._wait_in_place)
        turn = super().wait(check)
        run.had_turn = True
        return Block(**vars(turn), counted=counted)

    def leave(self, turn: Running, error: BaseException | None = None) -> None:
        if isinstance(turn, Block):
            if turn.owed and not turn.journaled:  # it was no replay
                self.run.replays = 0
                turn.pay()
                self.run.had_turn = True
            self.run.note_end(turn, error)
        super().leave(turn, error)

    def _heed(self, turn: Running, error: BaseException | None) -> bool:
        if (refused := super()._heed(turn, error)) and error:
            self.run.refused = error, self._draft["rooms"], self.need
        return refused

    def _wait_in_place(self) -> Running:
        return InlineTurn(self._name, self._draft["rooms"], [self.need], None, self._holders).wait(lambda: None)

    def _pass_at_once(self, store: Store) -> Running | None:
        return None if self.run.in_hand == self.need["limit"] else super()._pass_at_once(store)

    def _wait_in_line(self, turn: Running, check: Callable[[], None], inside: object = None) -> Verdict:
        run = self.run
        stays = bool(run.in_hand) or run.stalls >= MOST_STALLS or not (self.parks and run.is_open)
        if run.in_hand == self.need["limit"]:
            run.in_hand = None
        job = {"id": run.job.id, "token": run.job.token} if run.job else {}
        verdict = super()._wait_in_line(turn, check, job | {"stays": stays})
        if verdict.action != "run":
            run.want(self._draft["rooms"], self.need)
            raise Declined
        return verdict
