"""The order of a check, and the words for what it finds. Every step is bounded, and judges the store as it is then."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import islice
from typing import Any, NamedTuple
from urllib.parse import unquote

from ..core.host_api import Host
from ..core.settings import settings
from ..jobs.store import job_store
from ..schedule.record import Change, Record
from ..schedule.store import schedule_store
from ..storage.base import Store
from .pages import PAGE
from .salvage import fail_damaged
from .store import RepairStore, repair_store

_WORDS = {
    "overwritten": "the Redis key {} has been overwritten, and what it held is lost",
    "job": "the job {} has lost its record, and must be sent again",
    "place": "the job {} has lost its place, and no worker would come to it",
    "entry": "the job {} is listed where it does not belong",
    "index": "the job {} would be missing from listings and counts",
    "size": "the count of the jobs in {} is wrong",
    "lane": "no worker would come to the jobs that wait for {}",
    "limit": "the record of the limit {} is unreadable, and with it any pause or override",
    "key": "the key {} is missing from its room's list of keys, or does not belong there",
    "room": "the record of the waiting room {} is unreadable, and with it any pause or override",
    "line": "a record of who waits for what is unreadable",
    "worker": "the record of the worker {} is unreadable",
    "count": "{} has a wrong count of the jobs that run or wait",
    "batch": "the batch {} has lost its record; its members run uncounted",
    "member": "the batch {} waits for members that have lost their records",
    "run": "the workflow run {} has lost its record",
    "step": "the workflow run {} has steps that have lost their records",
    "schedule": "the schedule {} has lost its record or its call, and must be created again",
    "timer": "the schedule {} has lost its place, and would never fire",
}


class Damage(NamedTuple):
    kind: str
    name: str
    remains: Mapping[str, Any] | None = None
    """What was left of a job, which the repair has deleted."""

    def __str__(self) -> str:
        return _WORDS[self.kind].format(repr(unquote(self.name)))

    def tell(self, store: Store, host: Host) -> None:
        """Once it is repaired."""
        if self.remains is not None:
            fail_damaged(store, host, self.name, self.remains)


def walk(store: Store, *, repair: bool) -> Iterator[list[Damage]]:
    """What each step finds, each thing once. A repair comes to the jobs last, when nothing refers to them any more."""
    seen: dict[Damage, None] = {}
    kept = repair_store(store)
    for pairs in _steps(store, kept, repair):
        found = [damage for damage in dict.fromkeys(Damage(*pair) for pair in pairs) if damage not in seen]
        seen.update(dict.fromkeys(found))
        yield [damage for damage in found if not (repair and damage.kind == "job")]
    for damage in seen:
        if repair and damage.kind == "job":
            yield [damage._replace(remains=kept.bury(damage.name))]


def _steps(store: Store, kept: RepairStore, repair: bool) -> Iterator[list[Any]]:
    is_readable = True
    for found in kept.overwritten(repair):
        is_readable = is_readable and (repair or not found)
        yield found
    if not is_readable:
        return
    yield from kept.strays(repair)
    yield from _jobs_and_counts(store, kept, repair)
    yield from kept.key_index(repair)
    for page in kept.ids("batch"):
        for batch_id in page:
            yield from _batch(kept, batch_id, repair)
    for page in kept.ids("run"):
        yield from (kept.run(run_id, repair) for run_id in page)
    for page in kept.ids("schedule"):
        yield [pair for schedule_id in page for pair in _schedule(store, kept, schedule_id, repair)]


def _jobs_and_counts(store: Store, kept: RepairStore, repair: bool) -> Iterator[list[Any]]:
    since = store.now()
    lease = max([settings().lease, *(2 * (worker.expires - since) for worker in job_store(store).workers())])
    holders: dict[str, set[str]] = defaultdict(set)
    for page in kept.ids("job"):
        reply = kept.jobs(page, repair)
        for job_id, its_lease, limits in reply["limited"]:
            lease = max(lease, its_lease)
            for scope in (*limits, *(limit.partition(":")[0] for limit in limits)):
                holders[scope].update([job_id] if its_lease else [])
        yield list(reply["found"])
    for page in kept.ids("scope"):
        yield kept.counts({scope: sorted(holders.pop(scope, ())) for scope in page}, since, lease, repair)
    unrecorded = iter(holders)
    while page := list(islice(unrecorded, PAGE)):
        yield kept.counts({scope: sorted(holders[scope]) for scope in page}, since, lease, repair)


def _batch(kept: RepairStore, batch_id: str, repair: bool) -> Iterator[list[Any]]:
    start: int | None = 0
    traceless, gone = 0, list[str]()
    while start is not None:
        reply = kept.members(batch_id, start, repair)
        # Members that were cancelled and have expired look the same, and are likelier to be the earlier ones.
        start, traceless, gone = reply.get("next"), traceless + reply["traceless"], [*gone, *reply["gone"]][-10_000:]
        yield list(reply["found"])
    if gone:
        yield kept.lose_members(batch_id, traceless, gone, repair)


def _schedule(store: Store, kept: RepairStore, schedule_id: str, repair: bool) -> Iterator[tuple[str, str]]:
    if not (stored := kept.schedule(schedule_id)):
        return
    record, name = Record.loads(stored["record"]), schedule_id.partition(" ")[0]
    if record is None or not (record.versions or stored["has_draft"]):
        if repair:
            kept.delete_schedule(schedule_id, stored["stamp"])
        yield "schedule", name
    elif not (record.versions or record.paused or stored["indexed"]):
        if repair:
            schedule_store(store).edit(Change(record))
        yield "timer", name
