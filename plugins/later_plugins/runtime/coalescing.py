"""An attempt at a job with ``@coalesce``, which leads a call of many.

Its host runs it as any job. Before the body it takes other items, its followers, from the store, and afterwards it ends
them. A follower that cannot go with it is put back, to lead a call of its own and fail there alone.
"""

from __future__ import annotations

import time
from bisect import bisect_right
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any, cast

from ..coalescing.calls import Items, gathered
from ..coalescing.followers import Charged, Follower
from ..coalescing.item_rooms import ItemRooms
from ..coalescing.store import item_store
from ..core.durations import SECOND
from ..core.errors import ConfigurationError, StoreUnavailable
from ..jobs.arguments import revived
from ..jobs.attempts import Completion, Verdict
from ..jobs.constants import MOST_BYTES
from ..jobs.record import Needs
from ..jobs.running import Declined
from ..rooms.constants import ITEMS_PER_STEP
from ..rooms.definition import room_id
from ..rooms.engine.gathering import follower_token
from ..rooms.entries import Entry
from ..rooms.retry_after import MOST_WAIT, RetryAfter
from ..rooms.store import room_store
from ..rooms.task_rooms import TaskRooms
from .arrival import Start
from .attempt import Attempt, in_place
from .followers import HostItems, Item, record
from .outages import store_link
from .runtime import WorkerRuntime
from .tracing import CallTrace

MOST_CALL_BYTES = 16 * MOST_BYTES
"""The stored size of one call's followers."""
_HANDED_BACK = Verdict("park", "queued")

observers: list[Callable[[str, Items], None]] = []
"""Each is told the task and the items of every call whose body has ended."""


class LeadingAttempt(Attempt):
    _rooms: ItemRooms

    def __init__(self, runtime: WorkerRuntime, start: Start, rooms: TaskRooms, host_items: HostItems) -> None:
        super().__init__(runtime, start, cast(ItemRooms, rooms))
        self._host_items, self._steps = host_items, item_store(self._store)
        self._followers: list[Item] = []
        self._trace = CallTrace(runtime, start)
        self._followers_token = follower_token(self.ticket.id, self.token)
        self._items, self._is_over = Items(rooms.task, []), False
        self._refusals: dict[int, tuple[BaseException, RetryAfter | None]] = {}
        self._raised: BaseException | None = None
        """What the body's decorators let out, before the host made a retry of it."""

    @property
    def in_body(self) -> bool:
        return self._items.running

    @contextmanager
    def around_body(self, entry: Entry, args: Sequence[Any], kwargs: Mapping[str, Any]) -> Iterator[None]:
        """The call cannot park for a turn, which would leave its followers behind: it waits for that in place."""
        if self.verdict.action == "unknown":
            entry.expect(self._rooms)
            entry.has_paid = False
            with in_place(self._rooms, [[self._rooms.item_of(revived(args), kwargs)]], {}):
                yield
            return
        try:
            allowed = self.begin(args, kwargs)
        except Exception as error:
            raise Declined(error) from None
        if not allowed:
            raise Declined
        self._job.owner = None  # the call belongs to no one item's batch or run
        entry.expect(self._rooms)
        gathered[entry], self._items.span = self._items, self._trace.call
        try:
            yield
        except (SystemExit, KeyboardInterrupt, GeneratorExit):
            raise
        except BaseException as error:
            self._end_followers(self._raised or error)
            raise
        self._end_followers(None)

    def refusal(self, error: BaseException) -> RetryAfter | None:
        """Reading one tells the rooms of it, so each is read once."""
        self._raised = error
        if id(error) not in self._refusals:
            self._refusals[id(error)] = error, super().refusal(error)
        return self._refusals[id(error)][1]

    def postpone(self, error: RetryAfter) -> None:
        self._end_followers(self._raised or error)
        super().postpone(error)

    def _rooms_to_pause(self, error: RetryAfter) -> list[str]:
        return super()._rooms_to_pause(error) or [self._rooms.name]

    def _keep_the_promise(self, args: Sequence[Any], kwargs: Mapping[str, Any]) -> None:
        rooms = self._rooms
        own = rooms.item_of(revived(args), kwargs)
        gathering = rooms.gathering_of(own)
        needs = rooms.call_needs([own], gathering)
        if _limits(needs) != _limits(self._own_needs) or not rooms.rules <= self.verdict.rules.keys():
            if rooms.gathering_of(own) != gathering:  # it would be sent from one to the next for ever
                raise ConfigurationError(f"the key of {rooms.task} must be the same each time for one item")
            self._sort(needs)
            return
        self._gather(rooms.coalesce.size - 1)
        self._put_back(self._take_out_strangers(gathering))
        self._charge(own, gathering)
        self._items.values = [own, *(item.value for item in self._followers)]

    def _sort(self, needs: Needs) -> None:
        """It is not in the limits that this code gives it. Send it there, and others that wait with it."""
        if self._own_needs and self._own_needs[-1].get("gathers"):
            self._gather(ITEMS_PER_STEP - 1, steps=1)
        items = [*self._take_out_strangers(None), {"id": self.ticket.id, "needs": needs}]
        self._step(partial(self._steps.put_back, self.ticket.id, self.token, items, self._rooms.definitions))

    def _gather(self, most: int, steps: int = -1) -> None:
        bytes_left = MOST_CALL_BYTES
        while steps:
            have = len(self._followers)
            step = partial(
                self._steps.gather, self.ticket.id, self.token, have=have, most=most - have, most_bytes=bytes_left
            )
            if (found := self._ask(step, Completion.unbegun(self.ticket.id, self.token))) is None:
                self.verdict = _HANDED_BACK
                return
            self._followers += map(self._item, found.followers)
            bytes_left -= sum(len(each.job.payload) for each in found.followers)
            steps = steps - 1 if found.more else 0

    def _item(self, follower: Follower) -> Item:
        verdict = Verdict("run", "running", owner=follower.owner, keeps_result=follower.keeps_result)
        return Item(follower.job, Start(follower.job.ticket, self._followers_token, verdict, self._asked))

    def _take_out_strangers(self, gathering: str | None) -> list[dict[str, Any]]:
        """Read the followers' items. Gives those that cannot share this call, with where each belongs if elsewhere."""
        rooms, kept, jobs = self._rooms, [], [item.job for item in self._followers]
        read = list(self._host_items.calls(jobs, MOST_CALL_BYTES))
        strangers: list[dict[str, Any]] = [{"id": job.ticket.id} for job in jobs[len(read) :]]
        for item, found in zip(self._followers, read, strict=False):
            needs = rooms.unsorted
            with suppress(Exception):
                if found:
                    item.value, item.carrier = rooms.item_of(revived(found.args), found.kwargs), found.carrier
                    if (own := rooms.gathering_of(item.value)) == gathering:
                        if found.time_limit == self._host_items.time_limit:
                            kept.append(item)
                        else:  # the host holds the call to its leader's
                            strangers.append({"id": item.job.ticket.id})
                        continue
                    needs = rooms.call_needs([item.value], own)
            strangers.append({"id": item.job.ticket.id, "needs": needs})
        self._followers = kept
        return strangers

    def _charge(self, own: Any, gathering: str) -> None:
        """Pay for the call, as late as can be, with as many items as the capacity of its rooms can ever take."""
        if not self._rooms.rooms:
            return
        values = [own, *(item.value for item in self._followers)]

        def needs_of(count: int) -> Needs | None:
            with suppress(ConfigurationError):
                needs = self._rooms.call_needs(values[:count], gathering)
                return needs if _limits(needs) == _limits(self._own_needs) else None
            return None

        count, capacities = len(values), dict[str, int]()

        def is_too_many(count: int) -> bool:
            needs = needs_of(count)
            return needs is None or any(need["cost"] > capacities.get(need["limit"], need["cost"]) for need in needs)

        while self.verdict.action == "run":
            if capacities or (needs := needs_of(count)) is None:
                count = max(bisect_right(range(1, count), False, key=is_too_many), 1)
                self._put_back([{"id": item.job.ticket.id} for item in self._followers[count - 1 :]])
                del self._followers[count - 1 :]
                needs = self._rooms.call_needs(values[:count], gathering)
            self._asked = time.monotonic()
            step = partial(self._steps.charge, self.ticket.id, self.token, needs)
            reply = self._ask(step, Completion.unbegun(self.ticket.id, self.token)) or Charged(_HANDED_BACK)
            self.verdict, oversize = reply.verdict, reply.oversize
            if reply.must_go_back:
                followers = ({"id": item.job.ticket.id} for item in self._followers)
                self._put_back([*followers, {"id": self.ticket.id, "needs": needs}])
            self._job.needs = self._own_needs
            if oversize is None or count == 1:
                return
            capacities[oversize[0]] = oversize[1]

    def _put_back(self, items: Sequence[Mapping[str, Any]]) -> None:
        for part in _in_steps(items):
            self._step(partial(self._steps.put_back, self.ticket.id, self.token, part))

    def _step(self, step: Callable[[], Verdict]) -> None:
        """One before the body. If the store is down, the whole call goes back when it is up."""
        if self.verdict.action == "run":
            self.verdict = self._ask(step, Completion.unbegun(self.ticket.id, self.token)) or _HANDED_BACK

    def _end_followers(self, error: BaseException | None) -> None:
        if self._is_over:
            return
        followers, results, self._is_over = self._followers, self._items.results, True
        if results is None:  # a decorator above kept the leader from the body
            self._record([Completion.unbegun(item.start.ticket.id, item.start.token) for item in followers])
            return
        for observe in observers:
            observe(self._rooms.task, self._items)
        if error and not isinstance(results[0], BaseException):  # a decorator above failed, as a commit may
            results = [error] * len(results)
        ended, refused, raised = [], [], self._raised
        for item, result in zip(followers, results[1:], strict=True):
            item.result = result
            if isinstance(result, Exception) and (refusal := self.refusal(result)):
                refused.append((item, refusal))
                self._trace.follower(item.start, item.carrier, None)
                continue
            self._trace.follower(item.start, item.carrier, result if isinstance(result, BaseException) else None)
            trace = result.__traceback__ if isinstance(result, BaseException) else None
            ended.append(self._host_items.end(item))
            if isinstance(result, BaseException):
                result.__traceback__ = trace  # or else it would grow with each item that it is raised for
        self._raised = raised
        self._record(ended)
        if refused:
            self._refuse(refused, self.refusal(error) if error else None)

    def _record(self, completions: Sequence[Completion]) -> None:
        record(self._store, self.ticket.id, self.token, completions)

    def _refuse(self, refused: list[tuple[Item, RetryAfter]], leaders: RetryAfter | None) -> None:
        """Put followers back first in their lane, and pause its rooms for any refusal that the leader will not."""
        link = store_link(self._store)
        try:
            others = [each for _, each in refused if each is not leaders]
            waits = self._longest_waits([leaders, *others] if leaders else others) if others else {}
            for rooms, (wait, refusal) in waits.items():
                if refusal is not leaders:
                    link.ask(partial(self._pause, rooms, wait, refusal.wait.guessed))
            for part in _in_steps([{"id": item.job.ticket.id} for item, _ in refused]):
                link.ask(partial(self._steps.put_back, self.ticket.id, self.token, part, refused=True))
        except StoreUnavailable:
            self._record([Completion.unbegun(item.start.ticket.id, item.start.token) for item, _ in refused])

    def _longest_waits(self, refusals: Sequence[RetryAfter]) -> dict[tuple[str, ...], tuple[int, RetryAfter]]:
        """By the rooms to pause, which are told once of a call, however many of its items were refused."""
        now, longest = store_link(self._store).ask(self._store.now), dict[tuple[str, ...], tuple[int, RetryAfter]]()
        for refusal in refusals:
            rooms: tuple[str, ...] = (self._rooms.name,)
            with suppress(ConfigurationError):  # the item fails of it when it leads a call
                rooms = tuple(self._rooms_to_pause(refusal))
            wait = min(refusal.wait.counted_from(now), MOST_WAIT) or SECOND
            if rooms not in longest or wait > longest[rooms][0]:
                longest[rooms] = wait, refusal
        return longest

    def _pause(self, rooms: Sequence[str], wait: int, guessed: bool) -> None:
        needs = [need for need in self._own_needs if room_id(need["limit"]) in rooms]
        room_store(self._store).refuse(self.ticket.id, needs, wait, guessed, self.token)


def _limits(needs: Needs) -> list[str]:
    return [need["limit"] for need in needs]


def _in_steps(items: Sequence[Mapping[str, Any]]) -> Iterator[Sequence[Mapping[str, Any]]]:
    return (items[first : first + ITEMS_PER_STEP] for first in range(0, len(items), ITEMS_PER_STEP))
