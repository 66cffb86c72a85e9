"""The rooms of a task with ``@coalesce``: what one item waits for, and what a call of many is charged."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from ..core.errors import ConfigurationError
from ..core.text import escape, escape_key
from ..jobs.record import Needs
from ..rooms.definition import UNSORTED
from ..rooms.task_rooms import TaskRooms

if TYPE_CHECKING:
    from .decorator import Coalesce


class ItemRooms(TaskRooms):
    """``needs`` is for a list of items, as the body sees it. The items themselves also wait in a room of their own."""

    gathers = True

    def __init__(self, coalesce: Coalesce, declared: tuple[Any, ...], function: Any, task: str) -> None:
        super().__init__(declared, function, task)
        self.coalesce, self.waits_for_arguments = coalesce, False
        self.item_of = coalesce.item_of
        self._keyed_rooms = any(room.key is not None for room in self.rooms)
        self._keyed = self._keyed_rooms or coalesce.key is not None
        self._needs_a_slot = callable(coalesce.key) or any(callable(room.key) for room in self.rooms)
        self.name = escape(f"{task}#items")
        rule = coalesce.rule(self._keyed)
        if by_item := {escape(self.names[room]): True for room in self.rooms if callable(room.cost)}:
            rule["cost_by_item"] = by_item  # for estimates: the other rooms charge a call the same at any size
        self.definitions[self.name] = rule
        self.rules.add(f"{self.name} {rule['id']}")
        self.unsorted: Needs = [{"limit": self.name + UNSORTED, "cost": 0, "gathers": True}]

    def gathering_of(self, item: Any) -> str:
        """The id of the limit on which it gathers. Items that share it also share every other limit."""
        if not self._keyed:
            return f"{self.name}:"
        keys = [] if self.coalesce.key is None else [self._key_of(item)]
        if self._keyed_rooms:
            keys += filter(None, (need["limit"].partition(":")[2] for need in self.needs([[item]], {})))
        return f"{self.name}:{keys[0] if len(set(keys)) == 1 else '/'.join(keys)}"

    def call_needs(self, items: list[Any], gathering: str) -> Needs:
        return [*self.needs([items], {}), {"limit": gathering, "cost": 0, "gathers": True}]

    def guess(self, args: Sequence[Any], kwargs: Mapping[str, Any], *, may_run_functions: bool) -> dict[str, Any]:
        """Whoever may run functions is sending the job, and can be told that it is not one item."""
        needs = self.unsorted
        if may_run_functions:
            item = self.item_of(args, kwargs)
            with suppress(ConfigurationError):
                needs = self.call_needs([item], self.gathering_of(item))
        elif not self._needs_a_slot:
            with suppress(ConfigurationError):
                needs = self._needs_without_functions(self.item_of(args, kwargs))
        return {"needs": needs, "rooms": self.definitions}

    def _needs_without_functions(self, item: Any) -> Needs:
        """A cost that is a function is charged when the call has its items."""
        if self._keyed_rooms:
            return self.unsorted
        gathering = self.gathering_of(item)
        if not self._has_functions:
            return self.call_needs([item], gathering)
        free = [{"limit": f"{name}:", "cost": 0} for name in self.definitions if name != self.name]
        return [*free, {"limit": gathering, "cost": 0, "gathers": True}]

    def _key_of(self, item: Any) -> str:
        key: str | Callable[[Any], object] = self.coalesce.key or ""
        try:
            return escape_key(item[key] if isinstance(key, str) else key(item))
        except Exception as error:
            cause = str(error) if isinstance(error, ConfigurationError) else f"{type(error).__name__}: {error}"
            raise ConfigurationError(f"@coalesce cannot work out this item's key: {cause}") from error
