"""Seeded operations on rooms that learn from replies and refusals, or that count by the calendar."""

from types import MappingProxyType

from later_plugins import RetryAfter, WaitingRoom
from later_plugins.jobs.running import running
from later_plugins.rooms import decorating
from later_plugins.rooms.store import room_store

from .jobs import JobsPlay


class QuotasPlay(JobsPlay):
    weights = MappingProxyType(
        {"send": 30, "start": 16, "take": 3, "begin": 4, "reply": 30, "call_in_place": 5, "end": 8, "be_refused": 6}
        | {"moment": 12, "wait": 3, "freeze": 1, "deploy": 2, "steer_room": 1, "look": 8}
    )

    def random_room(self, name):
        dice = self.dice
        options = {
            "key": "key" if name == "a" else None,
            "cost": dice.choice([1, "cost"]),
            "times": dice.randint(6, 30),
        }
        period = {"period": dice.choice([1, 4, 10])}
        options |= dice.choice([period, period | {"provider": "openai"}, {"resets": dice.choice(["3s", "20s"])}])
        decorating.named_rooms.clear()
        return WaitingRoom(name, adaptive=dice.random() < 0.5, **options)

    def said(self, need):
        dice, size = self.dice, self.dice.choice([5000, 5000, 5000, 12_000])
        count = {"remaining": dice.randint(0, 6) * 1000, "reset": dice.choice([0, 900, 4000])}
        said = dice.choice([{}, count, count | {"size": size}, *[count | {"size": size, "refills": True}] * 3])
        extras = {"period": 4000, "cost": dice.choice([0, 500, 4000]), "fresh": True, "more": True, "rounding": 2000}
        return said | {name: value for name, value in extras.items() if dice.random() < 0.2} | {"need": need}

    def reply(self):
        if self.running and (turn := self.dice.choice(self.running).inside(running.get)):
            room_store(self.sim.store).report(turn.id, turn.token, list(map(self.said, turn.needs)))

    def be_refused(self):
        if job := self.pick(self.running):
            job.postpone(RetryAfter(self.dice.choice([0, 0, 0.3, 1])))

    def call_in_place(self):
        rooms, store = self.sim.rooms(self.dice.choice(self.tasks[1:4])), room_store(self.sim.store)
        [need] = rooms.needs(self.arguments()[1:], {})
        if receipt := store.pass_through(rooms.definitions, need["limit"], need["cost"]):
            self.moment()
            store.report("", "here", [self.said(need | receipt)])
            if self.dice.random() < 0.3:
                store.refuse("", [need | receipt], 700, self.dice.random() < 0.5)

    def moment(self):
        self.sim.clock.advance(self.dice.choice([1, 40, 300]))
