"""Starts the next jobs that a worker may run. The twin is ``lua/take.lua``."""

from __future__ import annotations

from collections.abc import Sequence
from operator import itemgetter
from typing import Any

from ...core.messages import ENDED
from ..attempts import Completion
from ..constants import MOST_LOOKS
from ..record import NEVER, Job, outgoing_of
from ..takings import Taken, TakeRequest, TakeResult
from . import attempts
from .states import Jobs


def take(jobs: Jobs, store_id: str, request: TakeRequest, completions: Sequence[Completion]) -> tuple[TakeResult, int]:
    """Also gives how many of the completions are left for another step."""
    takings = TakeResult([], [])
    for number, completion in enumerate(completions):
        if jobs.over_byte_limit:
            return takings, len(completions) - number
        if not attempts.complete(jobs, completion):
            takings.stale.append(completion.id)
    if request.count:
        _Taking(jobs, store_id, request, takings).run()
    return takings, 0


class _Taking:
    def __init__(self, jobs: Jobs, store_id: str, request: TakeRequest, takings: TakeResult) -> None:
        self._jobs, self._store_id, self._request, self._takings = jobs, store_id, request, takings
        self._started = 0
        takings.rooms_first = request.rooms_first
        jobs.flush()
        # A job that some worker could not run stands on a route of its own, `<route>\n<task>`.
        parked = jobs.gate.routes(request.broker + "|")
        self._parked = set(parked)
        self._routes: dict[str, list[str]] = {
            route: [route] for route in request.routes or _every_route(jobs, request.broker, parked)
        }
        for each in parked:
            route, _, task = each.rpartition("\n")
            if route in self._routes and task not in request.unknown_tasks:
                self._routes[route].append(each)

    def run(self) -> None:
        jobs, takings = self._jobs, self._takings
        while before := jobs.all(jobs.tables.jobs.taken(self._token)):  # the first reply was lost
            self._give(before[0], {"known_to_host": False, "rerun": before[0].introduced == "rerun"}, started=True)
        takings.wait = 0
        for _ in range(MOST_LOOKS):
            if self._started >= self._request.count or jobs.over_byte_limit:
                return
            if (job := self._choose()) is None:
                due = min((jobs.gate.due(each) for routes in self._routes.values() for each in routes), default=NEVER)
                takings.wait = max(due - jobs.now, 0) if due < NEVER else None
                return
            was = {"known_to_host": job.known_to_host, "rerun": job.rerun}
            if job.state in ENDED or job.held_by_host:  # the worker has only to ask or tell its host
                jobs.outbox.leave_to_host(job)
                self._give(job, was, started=False)
                takings.rooms_first = True
                if job.state in ("failed", "expired"):  # telling of it may take a slot
                    return
            elif jobs.end_if_cannot_start(job):  # which may launch others
                self._parked = set(jobs.gate.routes(self._request.broker + "|"))
            else:
                takings.rooms_first = not job.needs
                attempts.start(jobs, job, self._token)
                jobs.rows[job.id].taken = self._token
                self._give(job, was, started=True)

    @property
    def _token(self) -> str:
        return f"{self._request.token}-{self._started + 1}"

    def _give(self, job: Job, was: dict[str, Any], *, started: bool) -> None:
        outgoing = outgoing_of(self._store_id, self._jobs.outbox.describe(job) | was)
        self._takings.taken.append(
            Taken(outgoing, self._token, self._jobs.verdict(job)) if started else Taken(outgoing)
        )
        self._started += started
        self._jobs.handled += len(outgoing.payload)

    def _choose(self) -> Job | None:
        """The higher priority goes first. Otherwise the rooms and the queue take turns."""
        jobs, request = self._jobs, self._request
        parked: list[tuple[Job, int]] = []
        queued: list[tuple[Job, int]] = []
        for route, with_aside in self._routes.items():
            for each in with_aside:
                if each in self._parked and (found := jobs.gate.next(each, request.unknown_tasks)):
                    parked.append(found)
            if found := jobs.outbox.next(route, route in request.idle, request.lowest_priority):
                queued.append(found)
            if request.ordered and (parked or queued):
                break
        in_room = min(parked, key=lambda found: (-found[0].priority, found[1]))[0] if parked else None
        in_queue = min(queued, key=itemgetter(1))[0] if queued else None
        if not (in_room and in_queue):
            return in_room or in_queue
        lead = in_room.priority - in_queue.priority
        return in_room if lead > 0 or (lead == 0 and self._takings.rooms_first) else in_queue


def unserved(jobs: Jobs, broker: str) -> list[str]:
    parked = jobs.gate.routes(broker + "|")
    due = {each.partition("\n")[0] for each in parked if jobs.gate.due(each) <= jobs.now}
    return [
        route
        for route in _every_route(jobs, broker, parked)
        if not jobs.outbox.workers_of(route) and (route in due or jobs.outbox.next(route, True, None))
    ]


def _every_route(jobs: Jobs, broker: str, parked: list[str]) -> list[str]:
    return sorted({*jobs.outbox.routes(broker + "|"), *(each.partition("\n")[0] for each in parked)})
