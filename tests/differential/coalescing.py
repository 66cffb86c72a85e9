"""Seeded operations on items that share calls, with a worker's own code around each call."""

from types import MappingProxyType

from later_plugins import Batch, RetryAfter, WaitingRoom, coalesce
from later_plugins.coalescing.store import item_store
from later_plugins.rooms import decorating
from later_plugins.rooms.known import KnownRoom
from tests.coalesce.by_hand import Call, calls

from .jobs import JobsPlay


class CoalescingPlay(JobsPlay):
    weights = MappingProxyType(
        {"send": 30, "defer": 25, "fill_batch": 5, "steer_job": 4, "steer_batch": 1, "steer_room": 2, "start": 14}
        | {"take": 4, "begin": 6, "arrive_with_no_slot": 3, "end": 16, "deploy": 1, "wait": 5, "kill": 2}
        | {"come_back": 1, "freeze": 1, "look": 4}
    )

    def random_room(self, name):
        decorating.named_rooms.clear()
        limits = {
            "a": {"key": lambda items: items[0]["key"], "concurrency": 2},
            "b": {"cost": lambda items: sum(item["cost"] for item in items), "times": self.dice.choice([2, 6, 9])},
            "c": {"times": 2},
        }[name]
        return WaitingRoom(name, **limits, period=4 if "times" in limits else None)

    def declare_tasks(self):
        dice, self.tasks = self.dice, []
        for rooms in ("", "b", "ac"):
            key = None if rooms == "b" else dice.choice(["key", lambda item: item["key"]])
            gathering = coalesce(size=dice.randint(2, 5), wait=dice.choice([0, 1, 3]), key=key)
            decorators = gathering, *map(self.rooms.get, rooms)
            self.tasks.append(self.sim.task(*decorators, body=lambda items: None, name=f"task-{rooms}"))

    def arguments(self):
        task, number, key, cost = super().arguments()
        return task, {"number": number, "cost": cost} | ({"key": min(key, "y")} if self.dice.random() < 0.95 else {})

    def fill_batch(self):
        with Batch(max_failures=self.dice.choice([None, 1])) as batch:
            self.ids += [batch.add(self.call()) for _ in range(self.dice.randint(1, 6))]
        self.batches.append(batch)

    def start(self):
        self.running += calls(self.sim)

    def take(self):
        self.taken += self.sim.take_stored(self.dice.choice([1, 3]))

    def begin(self):
        if (held := self.pick(self.taken)) is None:
            return
        if self.dice.random() < 0.4:  # the reply is lost
            item_store(self.sim.store).gather(held.ticket.id, held.token, have=0, most=1, most_bytes=1000)
        if self.dice.random() < 0.3:
            held.hand_back(self.dice.choice(["returned", "lost"]))
        elif (call := Call(self.sim, held)).items:
            self.running.append(call)

    def end(self):
        if call := self.pick(self.running):
            count, results = len(call.items), [7, 7, 7, ValueError("no"), TimeoutError(), RetryAfter(2)]
            call.end(self.dice.choice([self.dice.choices(results, k=count), [self.dice.choice(results)] * count]))

    def wait(self):
        def stay_alive():
            for held in [call.held for call in self.running] + self.taken:
                held.renew()

        self.sim.advance(self.dice.choice([0.001, 0.3, 1, 2.5, 12, 35]), stay_alive)

    def come_back(self):
        if call := self.pick(self.dead):
            call.end()

    def look(self):
        super().look()
        for rooms in map(self.sim.rooms, self.tasks):
            self.note(rooms.name, KnownRoom(self.sim.store, rooms.name, {"": rooms.definitions[rooms.name]}).status())
