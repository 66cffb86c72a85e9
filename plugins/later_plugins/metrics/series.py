"""Every series, and the query that it comes from. A label is a name from the code, never a key or an id."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from itertools import islice

from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily, Metric

from ..alerts.queries import alert_counts
from ..batches.queries import batch_page
from ..core.messages import ENDED, Route
from ..jobs.queries import STATES, JobCount, job_counts, live_workers, totals
from ..rooms.queries import CAUSES, known_rooms
from ..schedule.recurring import Schedule
from ..stats.queries import BOUNDS, OTHER, Counters, Spread, counters, has_worker, queue_demand
from ..storage.base import Store
from ..storage.lockstep import read_each
from ..streams.queries import stream_statuses

_ENDINGS = [state for state in STATES if state in ENDED]

MOST_NAMES = 1_000
"""Of queues, rooms, schedules or streams. An application that makes them up as it runs could have any number."""
_MOST_SCHEDULES = 10_000

_GAUGES = {
    "jobs": ("queue state", "Jobs that the store holds. Ended ones are held until their retention is over."),
    "queue_demand": ("queue", "Jobs that more workers could start now."),
    "queue_workers": ("queue", "Live workers that take from the queue."),
    "pumps": ("", "Live workers, and pumps that run alone."),
    "pump_lateness_seconds": ("", "How long the oldest job that is due has waited for a pump."),
    "room_waiting": ("room", "Jobs that wait in the room."),
    "room_running": ("room", "Jobs of the room that are running."),
    "room_oldest_wait_seconds": ("room", "How long the room's oldest job has waited."),
    "room_use_ratio": ("room", "The share of the limit that is in use, for a room with no keys."),
    "room_held_keys": ("room cause", "Keys that are held, by what holds them."),
    "batches": ("state", "Unfinished batches: open for more members, or running."),
    "batch_members_pending": ("", "Members of unfinished batches that have not ended."),
    "batch_oldest_age_seconds": ("", "The age of the oldest unfinished batch."),
    "schedules": ("state", "Schedules."),
    "schedule_lateness_seconds": ("schedule", "How long ago the schedule should have fired."),
    "stream_events": ("stream", "Events that the stream keeps."),
    "stream_lag": ("stream group", "Events that the group has yet to finish."),
    "stream_dead_events": ("stream group", "Events that the group has given up on."),
}
_COUNTERS = {
    "jobs_started": ("task", "Attempts that were started."),
    "jobs_put_back": ("task", "Attempts that did not end their job: retried, told to wait, or lost and run again."),
    "jobs_ended": ("task state", "Jobs that have ended."),
    "room_starts": ("room", "Turns that the room has given."),
    "room_refusals": ("room", "Times that the provider refused a call and asked for a wait."),
    "alerts": ("kind", "Alerts raised, before many are folded into one."),
}
_HISTOGRAMS = {
    "job_wait_seconds": ("task", "Time from when an attempt was due to its start."),
    "job_run_seconds": ("task", "Time from the start of an attempt to its end."),
    "room_wait_seconds": ("room", "Time that those who got a turn had waited."),
}


class Families(dict[str, Metric]):
    def __init__(self) -> None:
        kinds = ((GaugeMetricFamily, _GAUGES), (CounterMetricFamily, _COUNTERS), (HistogramMetricFamily, _HISTOGRAMS))
        for kind, table in kinds:
            for name, (labels, about) in table.items():
                self[name] = kind(f"later_{name}", about, labels=labels.split())

    def put(self, name: str, *labels: str, value: float | Spread) -> None:
        family, texts = self[name], [label.encode(errors="replace").decode() for label in labels]
        if isinstance(value, Spread):
            assert isinstance(family, HistogramMetricFamily)
            buckets = [(str(bound / 1_000), value.buckets[bound]) for bound in BOUNDS]
            family.add_metric(texts, [*buckets, ("+Inf", value.count)], value.total / 1_000)
        else:
            assert isinstance(family, GaugeMetricFamily | CounterMetricFamily)
            family.add_metric(texts, value)


def read(store: Store) -> Families:
    families, now = Families(), store.now()
    counted, counts = counters(store), job_counts(store)
    _queues(families, store, counts, counted)
    _tasks(families, counts, counted)
    _rooms(families, store, counted)
    _batches(families, store, now)
    _schedules(families, now, any_pump=bool(live_workers(store)))
    _streams(families)
    oldest = totals(store, now).oldest
    families.put("pump_lateness_seconds", value=0 if oldest is None else (now - oldest) / 1_000)
    for kind, count in alert_counts(store).items():
        families.put("alerts", kind, value=count)
    return families


def _some(*groups: Iterable[str]) -> list[str]:
    """The names of the first group come first."""
    return list(dict.fromkeys(name for group in groups for name in sorted(group) if name))[:MOST_NAMES]


def _queues(families: Families, store: Store, counts: list[JobCount], counted: Counters) -> None:
    workers, demand = live_workers(store), queue_demand(store)
    routes = {route for worker in workers for route in worker.routes} | {each.route for each in counts}
    brokers = {Route.parse(route).broker for route in routes}
    held: Counter[tuple[str, str]] = Counter()
    for each in counts:
        held[each.queue, each.state] += each.count
    families.put("pumps", value=len(workers))
    for queue in _some(+demand, (Route.parse(route).queue for route in routes), counted.queue_starts):
        ways = [str(Route(broker, queue)) for broker in brokers]
        serving = sum(any(has_worker(way, [worker]) for way in ways) for worker in workers)
        families.put("queue_demand", queue, value=demand[queue])
        families.put("queue_workers", queue, value=serving)
        for state in STATES:
            families.put("jobs", queue, state, value=held[queue, state])


def _tasks(families: Families, counts: list[JobCount], counted: Counters) -> None:
    for task in _some(counted.started, (task for task, _ in counted.ended), (each.task for each in counts)):
        families.put("jobs_started", task, value=counted.started[task])
        families.put("jobs_put_back", task, value=counted.put_back[task])
        families.put("job_wait_seconds", task, value=counted.waited[task])
        families.put("job_run_seconds", task, value=counted.ran[task])
        for state in _ENDINGS:
            families.put("jobs_ended", task, state, value=counted.ended[task, state])


def _rooms(families: Families, store: Store, counted: Counters) -> None:
    rooms = known_rooms(store)
    names = _some(rooms, counted.room_starts)
    known = [rooms.get(name) for name in names]  # the store forgets an idle room that no worker declares
    figures = read_each(store, lambda room: (room.status(), room.keys_by_cause()) if room else (None, {}), known)
    for name, room, (status, held) in zip(names, known, figures, strict=True):
        oldest = status.oldest_wait if status else None
        families.put("room_waiting", name, value=status.waiting if status else 0)
        families.put("room_running", name, value=status.running if status else 0)
        families.put("room_oldest_wait_seconds", name, value=oldest.total_seconds() if oldest else 0)
        if not (room and room.keyed):
            families.put("room_use_ratio", name, value=(status and status.use) or 0)
        for cause in CAUSES:
            families.put("room_held_keys", name, cause, value=held.get(cause, 0))
        families.put("room_starts", name, value=counted.room_starts[name])
        families.put("room_refusals", name, value=counted.refusals[name])
        families.put("room_wait_seconds", name, value=counted.room_waited[name])


def _batches(families: Families, store: Store, now: int) -> None:
    batches = [batch for batch in batch_page(store, MOST_NAMES)[0] if not batch.done]
    families.put("batches", "open", value=sum(batch.open for batch in batches))
    families.put("batches", "running", value=sum(not batch.open for batch in batches))
    families.put("batch_members_pending", value=sum(batch.pending for batch in batches))
    families.put("batch_oldest_age_seconds", value=max((now - batch.created for batch in batches), default=0) / 1_000)


def _schedules(families: Families, now: int, any_pump: bool) -> None:
    """One that was made at run time may be named after a user, so those are taken together."""
    states: Counter[str] = Counter()
    lateness = {OTHER: 0.0}
    for schedule in islice(Schedule.list(), _MOST_SCHEDULES):
        states[schedule.state] += 1
        name = schedule.name if schedule.declared and len(lateness) < MOST_NAMES else OTHER
        # While other workers live, one that none declares has been taken out of the code.
        due = schedule.next_at if schedule.state == "active" or not any_pump else None
        lateness[name] = max(lateness.get(name, 0), now / 1_000 - due.timestamp() if due else 0)
    for state in ("active", "paused", "inactive"):
        families.put("schedules", state, value=states[state])
    for name, seconds in lateness.items():
        families.put("schedule_lateness_seconds", name, value=seconds)


def _streams(families: Families) -> None:
    for stream in islice(stream_statuses(), MOST_NAMES):
        families.put("stream_events", stream.name, value=stream.length)
        for group in islice(stream.groups.values(), MOST_NAMES):
            families.put("stream_lag", stream.name, group.name, value=group.lag)
            families.put("stream_dead_events", stream.name, group.name, value=group.dead)
