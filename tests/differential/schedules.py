"""Seeded operations on schedules, both declared and made at run time, with two pumps to fire them."""

from types import MappingProxyType

from later_plugins import Schedule, every
from later_plugins.runtime.pump import Pump
from later_plugins.schedule import definition

from .jobs import JobsPlay

RULES = ["4s", "10s", "45s", "* * * * *", "*/2 * * * *"]


class SchedulesPlay(JobsPlay):
    weights = MappingProxyType(
        {"create": 6, "declare": 3, "undeclare": 1, "steer": 8, "rival": 4, "look": 4}
        | {"start": 6, "end": 10, "wait": 5, "freeze": 5, "kill": 1, "lose_message": 1}
    )

    def terms(self):
        return {"missed": self.dice.choice(["once", "skip", "all"]), "overlap": self.dice.random() < 0.5}

    def name(self):
        return self.dice.choice(["made", "made: too", "é", "declared"])

    def create(self):
        Schedule.create(self.name(), self.dice.choice(RULES), self.call(), **self.terms())

    def declare(self):
        self.undeclare()
        every(self.dice.choice(RULES), self.call(), name="declared", **self.terms())
        self.sim.pump.beat()

    def undeclare(self):
        definition.declared.clear()
        self.sim.pump = self.new_pump()

    def new_pump(self):
        return Pump(self.sim, "newer", lambda: self.sim.queues, lambda: map(self.sim.rooms, self.sim.tasks))

    def steer(self):
        action = self.dice.choice(["pause", "resume", "resume", "delete", "run_now"])
        self.note(action, getattr(Schedule(self.name()), action)())

    def rival(self):
        pump = self.new_pump()
        pump.beat()
        pump.tick()

    def wait(self):
        self.sim.advance(self.dice.choice([0.3, 1, 2.5, 6]))

    def look(self):
        for status in Schedule.list():
            last = status.last_job and status.last_job.id
            self.ids += [last] if last and last not in self.ids else []
            self.note(status.name, [status.state, status.description, status.next_at, status.last_at, last])
        super().look()
