"""A worker that declares nothing does not need a store in order to start."""

from __future__ import annotations

from collections.abc import Iterable

from ..core.errors import ConfigurationError
from ..core.host_api import Host
from ..core.hosts import using
from ..rooms.task_rooms import TaskRooms
from ..schedule.definition import declarations
from ..storage.current import serves
from ..streams import subscriptions

STANDING_BY = "later-plugins has no usable store, and this worker declares nothing, so it runs as a stock one: %s"


def declares_nothing(host: Host, rooms: Iterable[TaskRooms]) -> bool:
    """Whether it has no room, schedule or subscription."""
    with using(host):
        calls = [definition.call.settled() for definition in declarations()]
        calls += (each.call for groups in list(subscriptions.declared.values()) for each in groups.values())
    try:
        return not (any(rooms) or any(serves(host, call.host) for call in calls))
    except ConfigurationError:  # with no store to compare, any of them may be its own
        return not any(type(call.host) is type(host) for call in calls)
