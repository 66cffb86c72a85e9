"""Tells the rooms that a call was made in what its reply said. ``turns`` are always given innermost first."""

from __future__ import annotations

import logging
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, cast

from ...core.durations import SECOND
from ...core.errors import LaterError, StoreUnavailable
from ...core.text import escape
from ...jobs.running import Running
from ...jobs.store import job_store
from ...storage.watch import watch
from ..retry_after import MOST_WAIT, Refused, RetryAfter
from ..store import room_store
from .builtin import HTTP, sender_of
from .provider import Provider
from .reply import Reply, reply_of

log = logging.getLogger("later")

_MOST_CAUSES = 20


@dataclass
class Meter:
    """A room with a provider, as one turn was charged in it."""

    provider: Provider
    keyed: bool
    turn: Running
    room: str
    need: Mapping[str, Any]


def follow(reply: Reply, turns: Sequence[Running]) -> RetryAfter | None:
    """Tighten and settle the rooms that the reply is about. Gives what to raise if it is a refusal."""
    meters = list(_meters(turns))
    if concerned := _concerned(reply, meters):
        refusal = _refusal(reply, concerned, turns)
        _report(reply, concerned, refused=refusal is not None)
        return refusal
    provider = sender_of(reply) or HTTP
    if not provider.refuses(reply):
        return None
    # Rooms that name another provider have nothing to do with it, and then only the job waits.
    return Refused(provider.wait(reply, _now(turns), partial(_times_refused, turns)), frozenset() if meters else None)


def refusal_in(error: BaseException | None, turns: Sequence[Running]) -> RetryAfter | None:
    """What an error means if it is, or was raised from, a refusal by the provider of one of these turns' rooms."""
    if isinstance(error, RetryAfter):
        return error
    if not isinstance(error, Exception) or not (turns[0].refusal or any(_meters(turns))):
        return None
    if isinstance(group := getattr(error, "exceptions", None), tuple):  # as from a TaskGroup
        refusals = [refusal for member in group if (refusal := refusal_in(member, turns))]
        longest = max(refusals, key=lambda refusal: refusal.wait.counted_from(_now(turns)), default=None)
        return longest if len(refusals) == len(group) else None
    for cause in _causes(error):
        if isinstance(cause, RetryAfter):
            return cause
        if turns[0].refusal and turns[0].refusal[0] is cause:
            return cast(RetryAfter, turns[0].refusal[1])
        if reply := reply_of(cause):
            return _refusal_by(cause, reply, turns)
    return None


def _refusal_by(error: BaseException, reply: Reply, turns: Sequence[Running]) -> RetryAfter | None:
    concerned = _concerned(reply, list(_meters(turns)))
    if refusal := _refusal(reply, concerned, turns):
        refusal.__cause__ = error
        _report(reply, concerned, refused=True)
        for turn in turns[1:]:  # it passes these next, when the turn that it came from has ended
            turn.refusal = error, refusal
    return refusal


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    """Only ``raise ... from``: an error that merely happened in a handler is a fault of its own."""
    for _ in range(_MOST_CAUSES):
        if error is None or (isinstance(error, LaterError) and not isinstance(error, RetryAfter)):
            return
        yield error
        error = error.__cause__


def _meters(turns: Sequence[Running]) -> Iterator[Meter]:
    for turn in turns:
        for room, name in turn.room_names.items():
            for need in turn.needs if room.provider else ():
                if need["limit"].startswith(f"{escape(name)}:"):
                    yield Meter(room.provider, room.key is not None, turn, escape(name), need)


def _concerned(reply: Reply, meters: list[Meter]) -> list[Meter]:
    """Those of the API that sent the reply, each from the innermost turn that has it."""
    chosen = [meter for meter in meters if reply.is_marked(meter.provider.marks)]
    if not chosen:
        possible = [meter for meter in meters if not (meter.provider.marks and sender_of(reply))]
        nearest = [meter.provider.marks for meter in possible if meter.turn is possible[0].turn]
        chosen = [meter for meter in possible if meter.provider.marks in ([()] if () in nearest else nearest)]
    turn_of = {(meter.provider, meter.keyed): meter.turn for meter in reversed(chosen)}
    return [meter for meter in chosen if meter.turn is turn_of[meter.provider, meter.keyed]]


def _refusal(reply: Reply, meters: list[Meter], turns: Sequence[Running]) -> RetryAfter | None:
    def judge(meter: Meter) -> Provider:
        return (sender_of(reply) or HTTP) if meter.provider is HTTP else meter.provider

    if not (refused := [meter for meter in meters if judge(meter).refuses(reply)]):
        return None
    now = _now([refused[0].turn])
    wait = max(judge(meter).wait(reply, now, partial(_times_refused, turns)) for meter in refused)
    whole = [meter for meter in refused if judge(meter).refuses_every_key(reply)]
    for meter in whole:
        control = room_store(meter.turn.store).control
        _tell(meter.turn, partial(control, meter.room, None, refuse=min(wait or SECOND, MOST_WAIT)))
    paused = whole or [meter for meter in refused if meter.keyed] or refused
    return Refused(wait, frozenset(meter.need["limit"] for meter in paused))


def _times_refused(turns: Sequence[Running]) -> int:
    """How often the job has been told to wait. Its turn is the outermost."""
    try:
        found = watch(turns[-1].store).ask(lambda: job_store(turns[-1].store).read(turns[-1].id)) if turns else None
    except StoreUnavailable:
        return 0
    return int(found.job.postponed["times"]) if found and found.job.postponed else 0


def _report(reply: Reply, meters: list[Meter], *, refused: bool) -> None:
    now = _now([meters[0].turn])
    keyed = {meter.provider for meter in meters if meter.keyed}
    reports: list[tuple[Running, dict[str, Any]]] = []
    for meter in meters:
        provider, turn, need = meter.provider, meter.turn, meter.need
        # Beside a room with keys, one without is an overall limit, which a count for one key says nothing about.
        report: dict[str, Any] = provider.quota(reply, now) if meter.keyed or provider not in keyed else {}
        cost = 0 if refused and provider.cost else provider.cost_of(reply)
        if cost is not None and not turn.settled.get(need["limit"]):
            report |= {"cost": cost, "more": need["limit"] in turn.settled}
            turn.settled[need["limit"]] = False
        if report:
            reports.append((turn, report | {"need": need}))
    for turn in {id(turn): turn for turn, _ in reports}.values():
        own = [report for owner, report in reports if owner is turn]
        _tell(turn, partial(room_store(turn.store).report, turn.id, turn.token, own))


def _tell(turn: Running, step: Callable[[], object]) -> None:
    try:
        watch(turn.store).ask(step)
    except StoreUnavailable as error:  # failing the job would repeat a call that was paid for
        log.warning("a waiting room was not told what its provider said: %s", error)


def _now(turns: Sequence[Running]) -> int:
    """A provider's timestamps are by its own clock, which the store's is no nearer to than ours."""
    clock = turns[0].store.clock if turns else None
    return clock() if clock else time.time_ns() // 1_000_000
