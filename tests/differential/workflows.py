"""Seeded operations on workflows' runs, the events that they wait for, and journals."""

from contextlib import suppress
from types import MappingProxyType

from later_plugins import RunNotFound, Workflow, current_step, emit, journal

from .jobs import JobsPlay

DAY = 86_400_000


class WorkflowsPlay(JobsPlay):
    """It has no batches: once days have passed, SQLite takes more ticks than Redis to delete one."""

    weights = MappingProxyType(
        {"start_run": 5, "approve": 7, "steer_run": 5, "steer_job": 4, "write_journal": 14, "pass_days": 1, "look": 3}
        | {"defer": 2, "start": 16, "end": 24, "wait": 4, "freeze": 3, "kill": 1, "come_back": 1}
        | {"lose_message": 1, "repeat_message": 1}
    )

    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.runs = []

    def start_run(self):
        dice = self.dice
        workflow, names = Workflow("flow", keep=dice.choice(["20s", "30d"])), []
        for number in range(dice.randint(1, 6)):
            options = {"after": dice.sample(names, min(len(names), dice.randint(0, 2)))}
            options |= dice.choice([{}, {}, {"delay": dice.choice([1, 8])}])
            options |= dice.choice([{}, {}, {"wait_for": dice.choice(["approved", "paid"])}])
            options |= dice.choice([{}, {}, {"deadline": dice.choice([2, 30])}])
            call = dice.choice([self.call(), self.sim.call(self.tasks[0], number)])
            names.append(workflow.step(f"step {number}", call, **options))
        self.runs.append(run := workflow.start({"number": next(self.numbers)}))
        self.ids += filter(None, (step.job_id for step in run.status().steps.values()))

    def approve(self):
        if self.runs:
            dice = self.dice
            options = {"correlation_id": dice.choice(self.runs[-3:]).id, "delay": dice.choice([None, None, 3])}
            emit(dice.choice(["approved", "paid"]), next(self.numbers), **options)

    def steer_run(self):
        if self.runs:
            action = self.dice.choice(["cancel", "retry", "retry"])
            self.note(action, getattr(self.dice.choice(self.runs[-4:]), action)())

    def write_journal(self):
        if not self.running:
            return
        job = self.dice.choice(self.running)
        self.note("journal", job.inside(journal, self.dice.choice("ab"), next, self.numbers))
        if self.dice.random() < 0.3:  # a second copy of the job records first
            self.note("race", job.inside(journal, "race", lambda: [journal("race", next, self.numbers), "second"]))
        if step := job.inside(current_step):
            self.note(step.name, [step.inputs, dict(step.results), step.event])

    def pass_days(self):
        self.sim.clock.advance(self.dice.choice([1, 31]) * DAY)
        self.sim.tick()

    def look(self):
        super().look()
        for run in self.runs[-4:]:
            with suppress(RunNotFound):
                self.note(run.id, [run.status(), run.results(), run.errors()])
