"""Waiting rooms as the store knows them, which needs no app."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import timedelta
from typing import Any
from urllib.parse import unquote

from ..core.errors import ConfigurationError
from ..core.text import escape, shown
from ..jobs.record import NEVER
from ..storage.base import Store
from . import decorating
from .definition import UNPLACED, UNSORTED, limit_id, room_id
from .keys import key_of, label_of, parts_of
from .reading import room_queries
from .status import FOREVER, RoomStatus, in_words, of_keyed_room, of_limit
from .store import room_store
from .task_rooms import TaskRooms
from .views import CAUSES, Cause, Place

_START: Place = (-1, "")
_AT_ONCE = 100
"""Keys whose figures one step reads."""
_IDS_AT_ONCE = 1_000
_MOST_SEARCHED = 2_000
_SLOWEST_KEYS = 5
"""Keys by which a whole room's drain time is judged, beside its pace."""


@dataclass(frozen=True)
class KeyPage:
    keys: list[RoomStatus]
    after: str | None
    """Asks for the next page; ``None`` on the last."""


@dataclass(frozen=True)
class KnownRoom:
    store: Store
    id: str
    """Its name, escaped."""
    rules: Mapping[str, dict[str, Any]]
    override: Mapping[str, int] = field(default_factory=dict)

    @property
    def name(self) -> str:
        return unquote(self.id)

    @property
    def keyed(self) -> bool:
        if self.rules:
            return any(rule["keyed"] for rule in self.rules.values())
        return bool(room_queries(self.store).limits(self.id, f"{self.id}:!", 1))  # its jobs outlive its workers

    @property
    def limit(self) -> str:
        words = in_words(self.rules, self.override) or "no worker declares it"
        return words + (" (overridden)" if self.override else "")

    def limit_of(self, key: Sequence[str]) -> str | None:
        """The id of one key's limit, from its parts or its label. With no key, ``None`` stands for the whole room."""
        if not key:
            return None
        as_typed = limit_id(self.name, tuple(key), True)
        as_listed = limit_id(self.name, parts_of("/".join(key)), True)
        use_listed = as_listed != as_typed and not self.remembers(as_typed) and self.remembers(as_listed)
        return as_listed if use_listed else as_typed

    def has(self, limit: str) -> bool:
        """Whether that is the id of one of its limits, or of its stand-in."""
        return room_id(limit) == self.id

    def limit_from(self, text: str) -> str:
        """A status's ``id``, as it comes back from a page."""
        key = key_of(text)
        if text != limit_id(self.name, key, key is not None):
            raise ConfigurationError(f"{shown(text)} is not the id of a key of {self.name}")
        return text

    def figures(self, limits: Sequence[str], *, totals: bool = False) -> dict[str, Any]:
        return room_queries(self.store).figures(self.id, limits, dict(self.rules), totals)

    def status(self, limit: str | None = None) -> RoomStatus:
        """That of one key's limit, or of the whole room."""
        if limit:
            return self.statuses([limit])[0]
        if self.keyed:
            longest = room_queries(self.store).keys(self.id, _START, _SLOWEST_KEYS)
            found = self.figures([*(limit for _, limit in longest), self._unplaced], totals=True)
            unplaced = found["limits"].pop()
            own = of_keyed_room(found)
        else:
            found = self.figures([f"{self.id}:", self._unplaced])
            own, unplaced = of_limit(found, found["limits"][0]), found["limits"][1]
        if not unplaced["waiting"]:
            return own
        waits = filter(None, (own.oldest_wait, of_limit(found, unplaced).oldest_wait))
        waiting, oldest = own.waiting + unplaced["waiting"], max(waits, default=timedelta())
        return replace(own, waiting=waiting, oldest_wait=oldest, drains_at=None)

    def unplaced(self) -> int:
        """How many of its jobs wait for a worker's free slot, in which to call their key or cost function."""
        return sum(one.waiting for one in self.statuses([self._unplaced, self.id + UNSORTED]))

    @property
    def _unplaced(self) -> str:
        return f"{UNPLACED}{self.id}:"

    def statuses(self, limits: Sequence[str]) -> list[RoomStatus]:
        pages = (self.figures(limits[at : at + _AT_ONCE]) for at in range(0, len(limits), _AT_ONCE))
        return [of_limit(page, found) for page in pages for found in page["limits"]]

    def keys(self, count: int = 50, after: str | None = None, search: str | None = None) -> KeyPage:
        """Longest wait first, then those that only run, are held or have an override.

        A ``search`` for part of a key looks through a bounded number, so a page may be short and yet not the last.
        """
        if not self.keyed:
            own = self.status()
            return KeyPage([own] if own.waiting or own.running or own.cause or own.override else [], None)
        place, wanted, found = _place(after), (search or "").strip().casefold(), list[str]()
        size = _IDS_AT_ONCE if wanted else min(count + 1, _IDS_AT_ONCE)
        for _ in range(_MOST_SEARCHED // _IDS_AT_ONCE):
            page = room_queries(self.store).keys(self.id, place, size)
            for rank, limit in page:
                if wanted in unquote(limit.partition(":")[2]).casefold() and not limit.endswith(UNSORTED):
                    if len(found) == count:
                        return KeyPage(self.statuses(found), _cursor(place))
                    found.append(limit)
                place = rank, limit
            if len(page) < size:
                return KeyPage(self.statuses(found), None)
        return KeyPage(self.statuses(found), _cursor(place))

    def every_key(self, search: str | None = None) -> Iterator[RoomStatus]:
        """Each once, although a key moves down the index as its jobs start."""
        seen: set[str | None] = set()
        after = None
        while True:
            page = self.keys(_AT_ONCE, after, search)
            yield from (status for status in page.keys if status.id not in seen)
            seen.update(status.id for status in page.keys)
            if (after := page.after) is None:
                return

    def keys_by_cause(self, most: int = NEVER) -> dict[Cause, int]:
        """How many keys each cause holds. A key that another room holds counts there, and a room with no keys is one.

        Those with no worker are looked for among the keys that have waited longest. If all of those have none, so do
        the others that nothing holds. No count is more than ``most``, which bounds the work on SQLite.
        """
        counts = dict.fromkeys(CAUSES, 0)
        if not self.keyed:
            return counts | {one.cause: 1 for one in [self.status()] if one.cause and _is_held(one)}
        held = room_queries(self.store).held(self.id, 0, most)
        if cause := of_keyed_room(self.figures([]) | {"waiting": 0}).cause:
            return counts | {cause: min(max(held.listed, 1), most)}
        longest = self.keys(min(held.waiting, _AT_ONCE)).keys if held.waiting else []
        free = [one for one in longest if one.held_by or one.cause in (None, "no_worker")]
        stranded = sum(one.cause == "no_worker" for one in free)
        if stranded == len(free) > 0 and held.waiting > len(longest):
            stranded = max(stranded, held.waiting - sum(held.counts.values()))
        return {cause: min(stranded if cause == "no_worker" else held.counts[cause], most) for cause in CAUSES}

    def notable_keys(self, count: int) -> list[RoomStatus]:
        """Of the keys that wait, those that have done so longest, and those that each cause holds longest."""
        queries, limits = room_queries(self.store), [f"{self.id}:"]
        if self.keyed:
            limits = [limit for _, limit in queries.keys(self.id, _START, count)] + queries.held(self.id, count, 0).some
        return [one for one in self.statuses([*dict.fromkeys(limits), self._unplaced]) if one.waiting]

    def remembers(self, limit: str) -> bool:
        """Whether the store has anything on a key, if only a recent start."""
        return room_queries(self.store).limits(self.id, limit, 1) == [limit]

    def limits_from(self, label: str, count: int) -> list[str]:
        """Of the keys that start with ``label``, idle ones too, however many others there are."""
        start = self.limit_of([label]) or ""
        return [each for each in room_queries(self.store).limits(self.id, start, count) if each.startswith(start)]

    def labels_near(self, limit: str) -> list[str]:
        """Keys that may have been meant: the busiest, and those that start alike."""
        queries, start = room_queries(self.store), len(self.id) + 1
        limits = [each for _, each in queries.keys(self.id, _START, _IDS_AT_ONCE)]
        for end in (start, (start + len(limit)) // 2, len(limit) - 2):
            limits += queries.limits(self.id, limit[: max(end, start)], _IDS_AT_ONCE)
        return [label_of(key_of(each)) for each in dict.fromkeys(limits)]

    def document(self, limit: str | None = None) -> dict[str, Any]:
        found = self.document_of(self.status(limit))
        return found if limit else found | {"limit": self.limit, "held_keys": self.keys_by_cause()}

    def document_of(self, status: RoomStatus) -> dict[str, Any]:
        return {
            "name": self.name,
            "keyed": status.id is None or status.key is not None,
            "paused": status.paused_until is not None,
            **{name: value for name, value in vars(status).items() if name not in ("id", "route", "usual_gap")},
            "paused_until": None if status.paused_until == FOREVER else status.paused_until,
        }


def _is_held(status: RoomStatus) -> bool:
    """A limit that is used up holds nothing until a job waits for it."""
    return not status.held_by and bool(status.waiting or status.paused_until)


def _cursor(place: Place) -> str:
    return f"{place[0]}:{place[1]}"


def _place(cursor: str | None) -> Place:
    rank, _, limit = (cursor or _cursor(_START)).partition(":")
    if not (limit.isascii() and rank.isascii() and rank.removeprefix("-").isdigit() and len(rank) <= 15):
        raise ConfigurationError(f"{shown(cursor)} is not where a page of keys ended")
    return int(rank), limit


def known_rooms(store: Store) -> dict[str, KnownRoom]:
    """By name and in its order: the store's, and those with a name in the imported app."""
    stored = {found["name"]: found for found in room_store(store).rooms()}
    declared = {escape(name): room.rule for name, rooms in decorating.named_rooms.items() for room in rooms}
    rooms = []
    for room in {name for name in (*stored, *declared) if not name.startswith(UNPLACED)}:
        found = stored.get(room, {})
        rules = found.get("rules") or ({declared[room]["id"]: declared[room]} if room in declared else {})
        rooms.append(KnownRoom(store, room, rules, found.get("override") or {}))
    return {room.name: room for room in sorted(rooms, key=lambda room: room.name)}


def parked_in(store: Store, tasks: Iterable[TaskRooms]) -> dict[str, int]:
    """How many jobs wait in each of these tasks' rooms, for those where any do."""
    rules = {name: rule for task in tasks for name, rule in task.definitions.items()}
    rooms = (KnownRoom(store, name, {rule["id"]: rule}) for name, rule in rules.items())
    counts = {room.name: room.status().waiting for room in rooms}
    return {name: count for name, count in counts.items() if count}
