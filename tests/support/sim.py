"""A host whose broker is a list, so that a test can take a job through its steps by hand."""

import contextvars
import json
import math
from dataclasses import dataclass, replace
from uuid import uuid4

from later_plugins.core.calls import MAX_PRIORITY, Call, importable_name
from later_plugins.core.durations import milliseconds
from later_plugins.core.host_api import Host, Storage
from later_plugins.core.messages import Message, Outcome, Route, Ticket, unmarked
from later_plugins.core.settings import settings
from later_plugins.jobs.arguments import revived
from later_plugins.jobs.attempts import Completion
from later_plugins.jobs.record import NEVER
from later_plugins.jobs.store import job_store
from later_plugins.rooms.task_rooms import rooms_of
from later_plugins.runtime.arrival import Received, arrive, is_ours, start_published
from later_plugins.runtime.attempt import Attempt, commit
from later_plugins.runtime.pump import Pump
from later_plugins.runtime.runtime import WorkerRuntime
from later_plugins.runtime.taking import Taker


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
    published: int = 0


class Held:
    """A job in a worker's hands. Without a ``start`` it has no room, and is started when it gets a slot."""

    def __init__(self, sim, sent, start=None):
        self.sent, self.id, self.args = sent, sent.id, sent.args
        self.ticket, self.token = (start.ticket, start.token) if start else (sent.ticket, uuid4().hex)
        self._sim, self._start, self._context, self._since = sim, start, contextvars.Context(), sim.clock.now

    def start(self, late=False):
        """Go as far as the body. False if it must not run. It is ``late`` anyway if the clock has moved."""
        sim = self._sim
        waited = self._start and (late or sim.clock.now > self._since)
        start = self._start or start_published(sim.store, self.ticket, self.token)
        self._attempt = Attempt(
            sim.runtime, replace(start, asked=-math.inf if waited else math.inf), sim.rooms(self.sent.task)
        )
        if started := self.inside(self._attempt.begin, self.args):
            sim.starts.append((sim.clock.now, self.sent))
        return started

    @property
    def charged(self):
        return self._start is not None

    def completion(self):
        """Its success, for a take to carry."""
        return self._attempt.completion(Outcome("succeeded", self.args))

    def inside(self, function, *args, **kwargs):
        return self._context.run(function, *args, **kwargs)

    def finish(self, value=None, *, state="succeeded", error=None):
        self.inside(self._attempt.finish, Outcome.failed(error) if error else Outcome(state, value))

    def retry(self):
        """As RQ does it: the host sends the next attempt, before this one has ended."""
        self._sim.queue.append(replace(self.sent, attempt=self.sent.attempt + 1, ticket=self.ticket))
        self.finish(state="retrying")

    def retry_in_store(self, delay=0):
        """As Celery and the plain worker do it."""
        self.inside(self._attempt.finish, Outcome("retrying", next={"delay": milliseconds(delay)}))

    def hand_back(self, state="returned"):
        """In place of ``start``, for a job that the store has started."""
        return commit(self._sim.runtime.store, self._sim, Completion(self.ticket.id, self.token, state, unstarted=True))

    def postpone(self, error):
        self.inside(self._attempt.postpone, error)

    def renew(self):
        job_store(self._sim.store).renew([(self.ticket.id, self.token)])

    def run(self):
        try:
            if self.start():
                try:
                    self.finish(self.inside(self._sim.tasks[self.sent.task], *revived(self.args)))
                except Exception as error:
                    if not (refusal := self._attempt.refusal(error)):
                        raise
                    self.postpone(refusal)
        except Exception as error:
            self.finish(error=error)


class Sim(Host):
    broker = "sim"

    def __init__(self, store, clock):
        self.store, self.clock = store, clock
        self.began = clock.now
        self.tasks, self.queue, self.starts, self.notices, self.deliveries = {}, [], [], [], {}
        self.published, self.woken, self.refuses = [], [], lambda sent: False
        self.queues = ["default"]
        self.pump = Pump(self, "sim", lambda: self.queues, lambda: map(self.rooms, self.tasks))
        self.runtime = WorkerRuntime(self)
        self.taker = Taker(self.runtime)

    # The host.

    def storage(self):
        return Storage(self.store)

    def own_call(self, function, *args):
        call = Call(self, function, importable_name(function), args)
        self.tasks[call.task] = function
        return call

    def serialize(self, call, job_id):
        redelivers = call.options.get("redelivers", False)
        return self._message(
            Sent(job_id, call.task, call.args, call.queue or "default", call.priority or 0), redelivers
        )

    def publish(self, jobs):
        messages = list(map(self._sent, jobs))
        refused = {sent.ticket.id: OSError("refused") for sent in messages if self.refuses(sent)}
        self.published += (sent.ticket for sent in messages)
        self.queue += (sent for sent in messages if sent.ticket.id not in refused)
        return refused

    def wake(self, queue):
        self.woken.append(queue)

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

    def receive(self, sent, slot_is_free=True):
        """What the worker has in hand after a message, if anything."""
        self.deliveries[sent.id] = self.deliveries.get(sent.id, 0) + 1
        ticket = sent.ticket if sent.ticket and is_ours(self.store, sent.ticket, sent.published) else None
        if ticket and ticket.attempt == sent.attempt and not self.rooms(sent.task):
            return Held(self, sent)
        received = Received(
            *(sent.id, sent.attempt, ticket, self.rooms(sent.task), sent.args, {}),
            lambda: self._message(sent, sent.redelivers),
            redelivered=sent.redelivered,
            digest=json.dumps(sent.args),
        )
        start = arrive(self.store, received, slot_is_free=slot_is_free)
        return Held(self, sent, start) if start.verdict.action == "run" else None

    def take_stored(self, count=1, queues=None, **more):
        """Ask the store for so many jobs, as a worker with free slots does."""
        queues, held = queues or self.queues, []
        idle = [queue for queue in queues if not any(sent.queue == queue for sent in self.queue)]
        for job, start in self.taker.take(queues, count, **{"idle": idle, "lowest_priority": -MAX_PRIORITY} | more):
            if start:
                held.append(Held(self, self._sent(job), start))
            elif job.state != "queued":
                self.notices.append((job.ticket.id, job.state))
                job_store(self.store).finish(Completion(job.ticket.id, "", "announced", attempt=job.ticket.attempt))
        return held

    def tick(self):
        while (wait := self.pump.tick()) == 0:
            pass
        return wait

    def take(self):
        """Pump, and return the next job that a free slot would get: from the live queues, or else from the store."""
        while True:
            for sent in self.queue:
                if sent.queue in self.queues:
                    self.queue.remove(sent)
                    if held := self.receive(sent):
                        return held
                    break
            else:
                if self.pump.tick() == 0 or any(sent.queue in self.queues for sent in self.queue):
                    continue
                if held := self.queues and self.take_stored():
                    return held[0]
                if not self.queues or self.taker.store_wait != 0:
                    return None

    def taken(self):
        """Everything that a worker with endless slots would have in hand now, short of the bodies."""
        return list(iter(self.take, None))

    def park(self):
        """Receive every message as a worker with no free slot does, and return what it is left holding."""
        messages, self.queue = self.queue, []
        return [held for sent in messages if (held := self.receive(sent, slot_is_free=False))]

    def started(self):
        """Start everything that can start now, and leave it running."""
        return [job for job in iter(self.take, None) if job.start()]

    def drain(self):
        for job in iter(self.take, None):
            job.run()

    def advance(self, duration, each=None):
        """Move the clock as a live worker would see it, calling ``each`` (by default, ``drain``) at every stop."""
        end, each = self.clock.now + milliseconds(duration), each or self.drain
        while True:
            self.pump.beat()
            self.taker.store_wait = None
            each()
            if self.clock.now == end:
                return
            self.clock.advance(min(self.tick(), self.taker.store_wait or NEVER, end - self.clock.now, self.lease // 3))

    @property
    def lease(self):
        return settings().lease

    def ran(self, task=None):
        """The first argument of each start, in order."""
        return [sent.args[0] for _, sent in self.starts if task in (None, sent.task)]

    def times(self, task=None):
        """The second of each start, counted from the beginning."""
        return [(time - self.began) / 1000 for time, sent in self.starts if task in (None, sent.task)]

    def _sent(self, job):
        where = {"queue": job.queue, "attempt": job.ticket.attempt, "ticket": job.ticket, "published": job.published}
        return Sent(unmarked(job.ticket.id), job.task, **where, **json.loads(job.payload))

    def _message(self, sent, redelivers):
        payload = json.dumps({"args": sent.args, "priority": sent.priority, "redelivers": redelivers})
        return Message(sent.task, Route("sim", sent.queue), payload, sent.priority, redelivers=redelivers)
