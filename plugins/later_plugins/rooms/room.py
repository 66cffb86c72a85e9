"""The waiting room as its users see it."""

from __future__ import annotations

import logging
import weakref
from collections.abc import Callable, Mapping
from datetime import tzinfo
from functools import partial
from typing import TYPE_CHECKING, Any, NoReturn, TypeVar, cast

from ..core.durations import Duration, milliseconds, seconds
from ..core.errors import ConfigurationError, StoreUnavailable
from ..core.hosts import named_host
from ..core.rates import looks_like_rate
from ..core.text import check_name, escape, refuse_unknown
from ..jobs.record import NEVER
from ..jobs.running import Running, running
from ..storage.base import Store
from ..storage.current import Runtime, runtime_of, runtime_with
from ..storage.watch import watch
from .decorating import decorate, register
from .definition import Breaker, Window, amount, check_override, limit_id, read_limits, rule_of
from .inline_turn import InlineTurn, inline_turns
from .parking import turn_for
from .store import room_store

if TYPE_CHECKING:
    from ..schedule.rule import Rule
    from .known import KnownRoom
    from .providers.provider import Provider
    from .status import RoomStatus

F = TypeVar("F")
log = logging.getLogger("later")

_OPTIONS = (
    *("name", "rate", "times", "period", "resets", "timezone", "window", "burst"),
    *("key", "cost", "concurrency", "breaker", "provider", "adaptive"),
)


class WaitingRoom:
    """A limit on when jobs start, over all workers. Use it as a decorator; stacked rooms are taken together."""

    def __init__(
        self,
        name: str | None = None,
        *,
        rate: str | None = None,
        times: int | None = None,
        period: Duration | None = None,
        resets: str | Rule | None = None,
        timezone: str | tzinfo | None = None,
        window: Window | None = None,
        burst: int | None = None,
        key: str | Callable[..., object] | None = None,
        cost: float | str | Callable[..., float] = 1,
        concurrency: int | None = None,
        breaker: Breaker | None = None,
        provider: str | Provider | None = None,
        adaptive: bool = False,
        **unknown: NoReturn,  # taken only to be refused with a hint
    ) -> None:
        refuse_unknown(unknown, _OPTIONS, "a waiting room")
        if name is not None and not isinstance(name, str):
            raise ConfigurationError("a waiting room takes its limit by keyword: @waiting_room(times=10, period=30)")
        if not (key is None or isinstance(key, str) or callable(key)):
            raise ConfigurationError(f"key={key!r} must be an argument's name or a function of the arguments")
        if name is not None and (rate, times, period) == (None, None, None) and looks_like_rate(name):
            name, rate = None, name
        self.name = None if name is None else check_name(name, "name").strip()
        self.stores: weakref.WeakSet[Store] = weakref.WeakSet()
        """Those to which this process has sent calls that it limits."""
        self.key = key
        self.cost = cost
        self.provider = None
        if provider is not None:
            from .providers.builtin import provider_of

            self.provider = provider_of(provider)
        self.rule = rule_of(
            read_limits(times, period, burst, concurrency, rate),
            "sliding" if window is None else window,
            breaker,
            key is not None,
            adaptive=adaptive,
            resets=resets,
            timezone=timezone,
            follows=window is None and self.provider is not None and self.provider.refills,
        )
        if cost != 1 and "times" not in self.rule:
            raise ConfigurationError("cost= counts units of times=, and this room has no times=")
        if not (isinstance(cost, str) or callable(cost)):
            capacity = self.rule.get("burst") or self.rule.get("times") or NEVER
            if not 0 < amount(cost, "cost") <= capacity:
                raise ConfigurationError(f"cost={cost!r} must be more than zero, and fit in the room's whole capacity")
        if self.name is not None:
            register(self, self.name)

    def __call__(self, target: F) -> F:
        return cast(F, decorate(self, target))

    def __repr__(self) -> str:
        return f"<WaitingRoom {self.name or '(named after its task)'}: {self.rule['id']}>"

    @property
    def reads_arguments(self) -> bool:
        return self.key is not None or isinstance(self.cost, str) or callable(self.cost)

    # In a job, or inside enter(). Anywhere else these do nothing.

    def settle(self, cost: object) -> None:
        """Give the true cost: the difference is refunded or charged. Only the first cost that can be read counts."""
        from .headers import Field

        def settle(turn: Running, limit: str) -> dict[str, int]:
            if limit in turn.settled:
                return {}
            turn.settled[limit] = True
            return {"cost": max(costs)}

        if costs := Field(cost, f"settle() of {self!r}", "the reserved cost stands").costs():
            self._report(settle)

    def observe(self, *, remaining: object, reset: object) -> None:
        """Give the provider's own count, which can only tighten the limit. Ignores what is missing or unreadable."""
        from .headers import Field, tightest
        from .retry_after import MOST_WAIT

        if remaining is None or reset is None:
            return

        def observe(turn: Running, _: str) -> dict[str, int]:
            counts = Field(remaining, f"observe(remaining=) of {self!r}", "it is ignored").counts()
            waits = Field(reset, f"observe(reset=) of {self!r}", "it is ignored").waits(turn.store.now())
            quota = tightest(counts, waits)
            return {"remaining": quota.remaining, "reset": min(quota.reset, MOST_WAIT)} if quota else {}

        self._report(observe)

    # At run time, from anywhere. With no key, each applies to all keys.

    def pause(self, duration: Duration | None = None, *, key: object = None) -> None:
        """Start nothing for ``duration``, or until ``resume``. A shorter pause never cuts a longer one."""
        self._control(key, pause=NEVER if duration is None else milliseconds(duration, "duration"))

    def resume(self, *, key: object = None) -> None:
        """End a pause, and close the breaker."""
        self._control(key, resume=True)

    def set_limit(
        self,
        *,
        rate: str | None = None,
        times: int | None = None,
        period: Duration | None = None,
        burst: int | None = None,
        concurrency: int | None = None,
        key: object = None,
    ) -> None:
        """Override part of the definition, for parked jobs too, until ``reset_limit``."""
        override = read_limits(times, period, burst, concurrency, rate)
        if not override:
            raise ConfigurationError("set_limit() needs rate=, times=, period=, burst= or concurrency=")
        check_override(self.rule, override)
        self._control(key, override=override)

    def reset_limit(self, *, key: object = None) -> None:
        self._control(key, reset=True)

    def cancel(self, *, key: object = None) -> int:
        """Cancel every job that has been sent and has not started. The count leaves out those still in the broker."""
        from .cancelling import cancel

        if key is not None:
            self._limit(key)  # which refuses a key that it cannot have
        return cancel(self._runtime, self._name, key)

    def status(self, *, key: object = None) -> RoomStatus:
        """Spends no quota."""
        return self._known.status(None if key is None else self._limit(key))

    def keys(self, search: str | None = None) -> list[RoomStatus]:
        """A status for each key that waits, runs, is held or has an override, longest wait first.

        With ``search``, only the keys that have that text in them.
        """
        return list(self._known.every_key(search))

    def enter(
        self, key: object = None, cost: float | None = None, timeout: Duration | None = None, *, park: bool = False
    ) -> InlineTurn:
        """Take a turn, waiting in place: use it in ``with`` or ``async with``.

        With ``park``, a job that would have to wait gives up its slot, and starts again with its turn in hand.
        """
        if key is None and self.key is not None:
            raise ConfigurationError(f"the waiting room {self._name!r} has a limit per key: give enter(key=...)")
        if cost is None:
            cost = self.cost if isinstance(self.cost, int | float) else 1
        need = {"limit": self._limit(key), "cost": amount(cost, "cost")}
        turn = turn_for(self._name, {escape(self._name): self.rule}, need, seconds(timeout), park=park)
        turn.names = {self: self._name}
        return turn

    @property
    def _name(self) -> str:
        if self.name is None:
            raise ConfigurationError('this needs a room with a name: write WaitingRoom("github", times=10, period=30)')
        return self.name

    @property
    def _runtime(self) -> Runtime:
        if named_host():
            return runtime_of()
        return runtime_with(self.stores.__contains__, f"the waiting room {self._name!r}")

    @property
    def _store(self) -> Store:
        return self._runtime.store

    @property
    def _known(self) -> KnownRoom:
        from .known import KnownRoom

        return KnownRoom(self._store, escape(self._name), {self.rule["id"]: self.rule})

    def _limit(self, key: object) -> str:
        if key is not None and self.key is None:
            raise ConfigurationError(f"the waiting room {self._name!r} has no keys, so key= has no meaning")
        return limit_id(self._name, key, self.key is not None)

    def _control(self, key: object, **change: Any) -> None:
        room, limit = escape(self._name), None if key is None else self._limit(key)
        room_store(self._store).control(room, limit, **change)

    def _report(self, read: Callable[[Running, str], dict[str, int]]) -> None:
        """Tell the store what ``read(turn, limit)`` gives for the innermost turn in this room, if there is one."""

        def tell(turn: Running, need: Mapping[str, Any]) -> None:
            if said := read(turn, need["limit"]):
                room_store(turn.store).report(turn.id, turn.token, [{**said, "need": need}])

        for turn in filter(None, [*reversed(inline_turns.get()), running.get()]):
            room = escape(turn.room_names.get(self) or self.name or "")
            for need in (need for need in turn.needs if need["limit"].startswith(f"{room}:")):
                try:
                    watch(turn.store).ask(partial(tell, turn, need))
                except StoreUnavailable as error:  # failing the job would repeat a call that was paid for
                    log.warning("%r was not updated: %s", self, error)
                return


waiting_room = WaitingRoom
