"""A host whose broker is a list, so that a test can take a job through its three moments by hand."""

import contextvars
import json
from dataclasses import dataclass, replace
from uuid import uuid4

from later_plugins.core.calls import Call
from later_plugins.core.durations import milliseconds
from later_plugins.core.hosts import Host, Storage
from later_plugins.core.messages import Message, Outcome, Route, Ticket
from later_plugins.core.settings import settings
from later_plugins.jobs.plugins import revived
from later_plugins.jobs.store import job_store
from later_plugins.rooms.retry_after import RetryAfter
from later_plugins.rooms.task_rooms import rooms_of
from later_plugins.runtime.arrival import Received, arrive
from later_plugins.runtime.attempt import Attempt
from later_plugins.runtime.pump import Pump


@dataclass
class Sent:
    id: str
    task: str
    args: list
    queue: str = "default"
    priority: int = 0
    attempt: int = 0
    ticket: Ticket | None = None
    redelivered: bool = False
    redelivers: bool = False


class Held:
    """A message that has passed the gate and is in a worker's hands."""

    def __init__(self, sim, sent, arrival):
        self.sent, self.id, self.args, self.token = sent, sent.id, sent.args, uuid4().hex
        self._sim, self._arrival, self._context = sim, arrival, contextvars.Context()
        self._attempt = Attempt(sim, arrival.ticket, self.token, sim.rooms(sent.task))

    def start(self):
        started = self._context.run(self._attempt.start, self.args)
        if started and self._arrival.refusal:
            raise ValueError(self._arrival.refusal)
        if started:
            self._sim.starts.append((self._sim.clock.now, self.sent))
        return started

    def inside(self, function, *args, **kwargs):
        return self._context.run(function, *args, **kwargs)

    def finish(self, value=None, *, state="succeeded", error=None):
        self.inside(self._attempt.finish, Outcome.failed(error) if error else Outcome(state, value))

    def retry(self):
        """As Celery does it: the next attempt is sent before this one has ended."""
        self._sim.queue.append(replace(self.sent, attempt=self.sent.attempt + 1, ticket=self._arrival.ticket))
        self.finish(state="retrying")

    def postpone(self, error):
        self.inside(self._attempt.postpone, error)

    def renew(self):
        job_store(self._sim.store).renew([(self._arrival.ticket.id, self.token)])

    def run(self):
        try:
            if self.start():
                try:
                    self.finish(self.inside(self._sim.tasks[self.sent.task], *revived(self.args)))
                except RetryAfter as error:
                    self.postpone(error)
        except Exception as error:
            self.finish(error=error)


class Sim(Host):
    broker = "sim"

    def __init__(self, store, clock):
        self.store, self.clock = store, clock
        self.began = clock.now
        self.tasks, self.queue, self.starts, self.notices, self.deliveries = {}, [], [], [], {}
        self.queues = ["default"]
        self.pump = Pump(self, "sim", lambda: self.queues, lambda: map(self.rooms, self.tasks))

    # The host.

    def storage(self):
        return Storage(self.store)

    def serialize(self, call, job_id):
        redelivers = call.options.get("redelivers", False)
        return self._message(
            Sent(job_id, call.task, call.args, call.queue or "default", call.priority or 0), redelivers
        )

    def publish(self, jobs):
        for job in jobs:
            if job.state == "queued":
                sent = Sent(job.ticket.id.partition("~~")[0], job.task, queue=job.queue, **json.loads(job.payload))
                self.queue.append(replace(sent, attempt=job.ticket.attempt, ticket=job.ticket))
            else:
                self.notices.append((job.ticket.id, job.state))
        return {}

    def audit(self, queue, jobs):
        drained = not any(sent.queue == queue for sent in self.queue)
        return {job.ticket.id: "lost" for job in jobs if drained}

    # The sender.

    def task(self, *rooms, body=None, name=None):
        """Register a task, in place of any with its name, and let the worker declare it."""

        def function(value=None, key=None, cost=1):
            return value

        function = body or function
        for room in rooms:
            function = room(function)
        name = name or f"task{len(self.tasks)}"
        self.tasks[name] = function
        self.pump.beat()
        return name

    def call(self, task, *args):
        return Call(self, self.tasks.get(task), task, args)

    def send(self, task, *args, id=None, **options):
        self.queue.append(Sent(id or uuid4().hex, task, list(args), **options))
        return self.queue[-1].id

    # The worker.

    def rooms(self, task):
        return rooms_of(self, self.tasks[task], task)

    def receive(self, sent):
        self.deliveries[sent.id] = self.deliveries.get(sent.id, 0) + 1
        received = Received(
            *(sent.id, sent.attempt, sent.ticket, self.rooms(sent.task), sent.args, {}),
            lambda: self._message(sent, sent.redelivers),
            redelivered=sent.redelivered,
            digest=json.dumps(sent.args),
        )
        arrival = arrive(self.store, received)
        return Held(self, sent, arrival) if arrival.action == "run" else None

    def tick(self):
        while (wait := self.pump.tick()) == 0:
            pass
        return wait

    def take(self):
        """Pump, deliver everything in the live queues, and return what passed."""
        held = []
        while self.tick() and (ready := [sent for sent in self.queue if sent.queue in self.queues]):
            self.queue = [sent for sent in self.queue if sent.queue not in self.queues]
            held += filter(None, map(self.receive, ready))
        return held

    def started(self):
        """Start everything that can start now, and leave it running."""
        running = []
        while held := self.take():
            running += [job for job in held if job.start()]
        return running

    def drain(self):
        while held := self.take():
            for job in held:
                job.run()

    def advance(self, duration, each=None):
        """Move the clock as a live worker would see it, calling ``each`` (by default, ``drain``) at every stop."""
        end, each = self.clock.now + milliseconds(duration), each or self.drain
        while True:
            self.pump.beat()
            self.pump.audit()
            each()
            if self.clock.now == end:
                return
            self.clock.advance(min(self.tick(), end - self.clock.now, self.lease // 3))

    @property
    def lease(self):
        return settings().lease

    def ran(self, task=None):
        """The first argument of each start, in order."""
        return [sent.args[0] for _, sent in self.starts if task in (None, sent.task)]

    def times(self, task=None):
        """The second of each start, counted from the beginning."""
        return [(time - self.began) / 1000 for time, sent in self.starts if task in (None, sent.task)]

    def _message(self, sent, redelivers):
        payload = json.dumps({"args": sent.args, "priority": sent.priority, "redelivers": redelivers})
        return Message(sent.task, Route("sim", sent.queue), payload, sent.priority, redelivers=redelivers)
