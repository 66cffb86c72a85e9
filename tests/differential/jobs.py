"""Seeded operations on jobs, rooms and batches, of the kinds that users, workers and their faults cause."""

import contextlib
import copy
import itertools
import random
from datetime import datetime, timezone
from types import MappingProxyType

from later_plugins import Batch, BatchResults, Breaker, JobHandle, LaterError, RetryAfter, WaitingRoom, defer
from later_plugins.jobs.attempts import Completion
from later_plugins.jobs.drafting import draft
from later_plugins.jobs.record import HERE
from later_plugins.jobs.store import job_store
from later_plugins.rooms import decorating
from later_plugins.rooms.definition import heeds_ends
from later_plugins.rooms.store import room_store
from later_plugins.runtime.pump import Pump
from later_plugins.runtime.taking import EVERY_QUEUE
from tests.support.sim import Sim

from .trace import plain

EPOCH = datetime.fromtimestamp(0, timezone.utc)
CONFLICTS = ["replace", "replace", "keep", "keep_unfinished"]


class JobsPlay:
    """``weights`` says how often each method is chosen. Other features' plays add to these workers and faults."""

    weights = MappingProxyType(
        {
            "send": 14,
            "defer": 10,
            "fill_batch": 4,
            "steer_job": 4,
            "reschedule": 3,
            "submit_at_commit": 1,
            "steer_batch": 1,
            "steer_room": 3,
            "start": 8,
            "take": 10,
            "begin": 14,
            "arrive_with_no_slot": 3,
            "enter": 4,
            "enter_in_job": 6,
            "cancel_key": 1,
            "end": 28,
            "deploy": 2,
            "wait": 8,
            "kill": 3,
            "come_back": 1,
            "refuse_messages": 1,
            "freeze": 4,
            "lose_message": 2,
            "repeat_message": 2,
            "look": 4,
        }
    )

    def __init__(self, seed, sim: Sim, trace):
        self.dice, self.sim, self.trace = random.Random(seed), sim, trace
        self.numbers = itertools.count()
        self.ids, self.batches, self.running, self.taken, self.dead, self.callers = [], [], [], [], [], []
        self.rooms = {name: self.random_room(name) for name in "abc"}
        sim.queues = ["default", "other"]
        self.declare_tasks()

    def run(self, count):
        operations = [getattr(self, name) for name in self.weights]
        for operation in self.dice.choices(operations, self.weights.values(), k=count):
            self.trace.append(("operation", operation.__name__))
            try:
                operation()
            except LaterError as error:
                self.trace.append(("error", type(error).__name__))
        self.look()

    def random_room(self, name):
        dice = self.dice
        options = {"key": "key"} if name == "a" else {}
        if dice.random() < 0.85:
            window = dice.choice(["sliding", "sliding", "fixed", "bucket"])
            options |= {"times": dice.randint(2, 6), "period": dice.choice([1, 4, 10]), "window": window}
            options |= {"burst": dice.randint(3, 6)} if window == "bucket" else {}
            options |= {"cost": "cost"} if dice.random() < 0.5 else {}
        if "times" not in options or dice.random() < 0.3:
            options["concurrency"] = dice.randint(1, 3)
        if dice.random() < 0.6:
            options["breaker"] = Breaker(dice.randint(1, 3), dice.choice([2, 9]))
        decorating.named_rooms.clear()
        return WaitingRoom(name, **options)

    def declare_tasks(self):
        names = ("", "a", "b", "c", "ab", "bc")
        self.tasks = [self.sim.task(*map(self.rooms.get, rooms), name=f"task-{rooms}") for rooms in names]

    def arguments(self):
        return self.dice.choice(self.tasks), next(self.numbers), self.dice.choice("xyz"), self.dice.randint(1, 3)

    def options(self):
        dice = self.dice
        where = {"queue": dice.choice(self.sim.queues), "priority": dice.choice([0, 0, 1])}
        return where | {"redelivers": dice.random() < 0.5}

    def call(self):
        return self.sim.call(*self.arguments()).set(**self.options())

    def pick(self, items):
        return items.pop(self.dice.randrange(len(items))) if items else None

    def note(self, what, value):
        """Add what a public name has answered to the comparison."""
        self.trace.append((what, plain(value)))

    # Senders.

    def send(self):
        self.ids.append(self.sim.send(*self.arguments(), id=f"sent-{next(self.numbers)}", **self.options()))

    def defer(self):
        dice = self.dice
        when = dice.choice([{}, {}, {"delay": dice.choice([0.5, 7])}, {"at": EPOCH}])
        when |= dice.choice([{}, {"deadline": dice.choice([1, 20])}])
        when |= dice.choice([{}, {"key": dice.choice("kl"), "on_conflict": dice.choice(CONFLICTS)}])
        when |= (
            {"max_wait": dice.choice([1, 9])} if when.get("on_conflict") == "replace" and dice.random() < 0.5 else {}
        )
        self.ids.append(defer(self.call(), **when).id)

    def fill_batch(self):
        members = []
        with Batch(on_complete=self.sim.call(self.tasks[0]), max_failures=self.dice.choice([None, 1])) as batch:
            for _ in range(self.dice.randint(1, 4)):
                members.append(batch.add(self.call(), key=self.dice.choice([None, None, "k", *members[-1:]])))
        self.ids += members
        self.batches.append(batch)

    def steer_job(self):
        if self.ids:
            getattr(JobHandle(self.dice.choice(self.ids[-15:])), self.dice.choice(["cancel", "retry"]))()

    def reschedule(self):
        if self.ids:
            when = self.dice.choice([{"delay": 0}, {"delay": 2}, {"at": EPOCH}, {"delay": 9, "deadline": 3}])
            self.note("rescheduled", JobHandle(self.dice.choice(self.ids[-8:])).reschedule(**when))

    def submit_at_commit(self):
        """The drafts that only a transaction or an eager host makes."""
        record = draft(self.call(), key="k", **self.dice.choice([{"state": "cancelled"}, {"must_publish": True}]))
        self.ids.append(job_store(self.sim.store).submit(record).result["id"])

    def steer_batch(self):
        if self.batches:
            getattr(self.dice.choice(self.batches), self.dice.choice(["cancel", "retry_failed"]))()

    def steer_room(self):
        dice, room = self.dice, self.rooms[self.dice.choice("abc")]
        key = {"key": dice.choice([None, "x"])} if room.key else {}
        changes = [lambda: room.pause(3, **key), lambda: room.resume(**key), lambda: room.reset_limit(**key)]
        dice.choice([*changes, lambda: room.set_limit(concurrency=dice.randint(1, 4), **key)])()

    # Workers.

    def start(self):
        self.running += self.sim.started()

    def take(self):
        dice, queues = self.dice, self.dice.sample(self.sim.queues, self.dice.randint(1, 2))
        how = {
            "ordered": dice.random() < 0.4,
            "unknown_tasks": dice.sample(self.tasks, dice.choice([0, 0, 1, 3])),
            "idle": queues[: dice.randint(0, 2)],
            "lowest_priority": dice.choice([None, 0, 1]),
            "completions": [job.completion() for job in [self.pick(self.running)] * dice.randint(0, 2) if job],
        }
        if dice.random() < 0.2:  # the reply is lost
            taker = copy.copy(self.sim.taker)
            taker.take(queues, 2, **how)
        self.taken += self.sim.take_stored(
            dice.choice([0, 1, 2, 5]), dice.choice([queues] * 4 + [[EVERY_QUEUE]]), **how
        )

    def begin(self):
        if (job := self.pick(self.taken)) is None:
            return
        if job.charged and self.dice.random() < 0.3:
            job.hand_back(self.dice.choice(["returned", "unknown_task", "lost"]))
        elif job.start(late=self.dice.random() < 0.5):
            self.running.append(job)

    def arrive_with_no_slot(self):
        self.taken += self.sim.park()

    def enter(self):
        """One look by a caller who waits in place: a new one, or one who is in line or inside already."""
        dice, rooms = self.dice, self.sim.rooms(self.dice.choice(self.tasks[1:4]))
        needs, store = rooms.needs(self.arguments()[1:], {}), room_store(self.sim.store)
        if dice.random() < 0.3 and not any(map(heeds_ends, rooms.definitions.values())):
            store.pass_through(rooms.definitions, needs[0]["limit"], needs[0]["cost"])
            return
        new = {"id": f"caller-{next(self.numbers)}", "task": "caller", "route": str(HERE), "payload": ""}
        caller = (dice.random() < 0.6 and self.pick(self.callers)) or new | {"rooms": rooms.definitions, "needs": needs}
        if store.poll_turn(caller, "here")[0].action == "run" and dice.random() < 0.8:
            job_store(self.sim.store).finish(Completion(caller["id"], "here", dice.choice(["succeeded", "failed"])))
        else:
            self.callers.append(caller)

    def enter_in_job(self):
        """A running job asks for a turn, which it may have in hand, and parks if it has to wait."""
        dice, job, store = self.dice, self.pick(self.running), self.sim.store
        if job is None:
            return
        rooms = self.sim.rooms(dice.choice(self.tasks[1:3]))
        need = rooms.needs(self.arguments()[1:], {})[0]
        inside = {"id": job.ticket.id, "token": job.token, "stays": dice.random() < 0.2}
        caller = {"id": f"caller-{next(self.numbers)}", "task": "caller", "route": str(HERE), "payload": ""}
        caller |= {"rooms": rooms.definitions, "needs": [need], "inside": inside}
        if room_store(store).poll_turn(caller, "here")[0].action == "run" or inside["stays"]:
            self.callers.append(caller)
            self.running.append(job)
            return
        wanted = {"needs": [need | {"entered": True}], "turns": {"limit": need["limit"], "journaled": 1, "stalls": 0}}
        job_store(store).finish(Completion(job.ticket.id, job.token, "parked", next=wanted))

    def cancel_key(self):
        needs = self.sim.rooms(self.tasks[1]).needs(self.arguments()[1:], {})
        room, limit = needs[0]["limit"].partition(":")[0], self.dice.choice([needs[0]["limit"], None])
        room_store(self.sim.store).cancel_sent(room, limit, "1")

    def end(self):
        dice, room = self.dice, self.rooms[self.dice.choice("abc")]
        if (job := self.pick(self.running)) is None:
            return
        if dice.random() < 0.3:
            job.inside(room.settle, dice.choice([0, 0.5, 4]))
        if dice.random() < 0.1:
            job.inside(room.observe, remaining=dice.randint(0, 3), reset=dice.choice([1, 5]))
        endings = [job.retry, lambda: job.retry_in_store(dice.choice([0, 3]))]
        endings += [lambda: job.postpone(RetryAfter(dice.choice([0, 2]))), lambda: job.finish(job.args[0])]
        dice.choice([*endings, endings[-1], *[lambda: job.finish(error=ValueError("no"))] * 3])()

    def deploy(self):
        """The old worker's definition lives on beside the new one."""
        name = self.dice.choice("abc")
        self.rooms[name] = self.random_room(name)
        self.sim.pump = Pump(self.sim, "newer", lambda: self.sim.queues, lambda: map(self.sim.rooms, self.sim.tasks))
        self.declare_tasks()

    def wait(self):
        def stay_alive():
            for job in self.running + self.taken:
                job.renew()

        self.sim.advance(self.dice.choice([0.001, 0.3, 1, 2.5, 12, 35]), stay_alive)

    # Faults.

    def kill(self):
        self.dead.append(self.pick(self.running))

    def come_back(self):
        if job := self.pick(self.dead):
            self.dice.choice([lambda: job.finish("late")] * 3 + [job.retry_in_store])()

    def refuse_messages(self):
        refused = self.dice.choice([None, None, *self.sim.queues])
        self.sim.refuses = lambda sent: sent.queue == refused

    def freeze(self):
        self.sim.clock.advance(self.dice.choice([2_000, 3_500, 13_000, 14_500, 40_000]))
        self.sim.tick()

    def lose_message(self):
        self.pick(self.sim.queue)

    def repeat_message(self):
        if self.sim.queue:
            self.sim.queue.append(copy.copy(self.dice.choice(self.sim.queue)))
            self.sim.queue[-1].redelivered = True

    def look(self):
        job_store(self.sim.store).unserved("sim")
        for job_id in self.ids[-25:]:
            job_store(self.sim.store).read(job_id)
        for name, room in self.rooms.items():
            self.note(name, [room.status(key=key) for key in ("xyz" if room.key else [None])])
            self.note(name, [room.keys(), room.status(), room._known.keys_by_cause()])
        for batch in self.batches[-4:]:
            with contextlib.suppress(LaterError):
                results = BatchResults(batch.id)
                self.note(batch.id, [results.status(), results.results(), results.errors()])
