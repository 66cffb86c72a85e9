"""The sets by which jobs are found. ``redis/lua/lib/index.lua`` names and keeps the same ones.

- ``<state>:<kind>`` has every job once. A store has few kinds, so a query merges the sets of those that it wants.
- ``tag:<tag>``, ``key:<key>`` and ``batch:<id>`` are *labels*, which a change of state leaves alone.
- ``dead:<kind>`` has the failed and expired jobs again, by when they ended.

In the others a job's position is its ``order``, so it keeps its place in a listing whatever happens to it.
"""

from __future__ import annotations

import json
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import unquote

from ..core.records import to_json
from ..core.text import escape
from .constants import HERE_ROUTE
from .record import Job

DEAD = ("failed", "expired")
_ITEMS = "%23items:"
Entries = dict[str, int]
"""A job's position in each of its sets."""


class Kind(NamedTuple):
    """What jobs have in common that differ only in their arguments."""

    task: str
    route: str
    rooms: tuple[str, ...]

    @classmethod
    def parse(cls, text: str) -> Kind:
        task, route, rooms = json.loads(text)
        return cls(task, route, room_names(rooms))


def room_names(ids: str) -> tuple[str, ...]:
    """From ids joined by commas. A job whose key is yet to be worked out has ``?`` before each."""
    return tuple(unquote(room) for each in dict.fromkeys(ids.split(",")) if (room := each.removeprefix("?")))


def limits_of(job: Job) -> list[str]:
    """The ids of the limits that it needs, or else that it last needed."""
    if job.needs:
        return [need["limit"] for need in job.needs]
    return job.limits.split(",") if job.limits else []


def keyed_limits(job: Job) -> list[str]:
    """Those by whose keys it is found and cancelled.

    A coalesced item gathers under its own key followed by those of its rooms. Its own key alone also stands for it.
    """
    limits = limits_of(job)
    if len(limits) > 1 and _ITEMS in limits[-1]:
        others = "".join(f"/{key}" for limit in limits[:-1] if (key := limit.partition(":")[2]))
        if others and limits[-1].endswith(others):
            limits.append(limits[-1].removesuffix(others))
    return limits


def kind_of(job: Job) -> str:
    limits = limits_of(job)
    return _kind(job.task, job.route, ",".join([limit.partition(":")[0] for limit in limits]) if limits else "")


@lru_cache(maxsize=1024)
def _kind(task: str, route: str, rooms: str) -> str:
    return to_json([task, route, rooms])


def labels_of(job: Job) -> list[str]:
    if job.route == HERE_ROUTE:
        return []
    labels = [f"tag:{tag}" for tag in job.tags] if job.tags else []
    for limit in keyed_limits(job):
        if key := limit.partition(":")[2]:
            labels.append(f"key:{key}")
    if job.key:
        labels.append(f"key:{escape(job.key)}")
    if job.owner and job.owner["kind"] == "member":
        labels.append(f"batch:{job.owner['id']}")
    return labels


def entries_of(job: Job) -> Entries:
    kind = kind_of(job)
    entries = {f"{job.state}:{kind}": job.order}
    for label in labels_of(job):
        entries[label] = job.order
    if job.died is not None:
        entries[f"dead:{kind}"] = job.died * 1000 + job.order % 1000  # so that few share a position
    return entries
