"""The play of jobs, with queries and bulk changes among its operations."""

from types import MappingProxyType

from later_plugins import find_jobs
from later_plugins.jobs import queries
from later_plugins.jobs.store import job_store

from .jobs import JobsPlay


class FindingPlay(JobsPlay):
    weights = MappingProxyType({**JobsPlay.weights, "find": 8, "steer_many": 3})

    def call(self):
        return super().call().set(tags=self.dice.choice([None, None, "p", ["p", "q"]]))

    def filters(self):
        dice = self.dice
        choices = {"state": ["waiting", "dead", "queued,succeeded"], "task": self.tasks, "queue": self.sim.queues}
        choices |= {"tag": "pq", "room": "abc", "key": "xyzkl", "batch": self.batches[-3:] or ["none"]}
        return {name: dice.choice(choices[name]) for name in dice.sample(sorted(choices), dice.randint(1, 2))}

    def steer_many(self):
        self.note("changed", getattr(find_jobs(**self.filters()), self.dice.choice(["cancel", "retry"]))())

    def find(self):
        """The indexes must also agree with the records."""
        store, where = self.sim.store, queries.filter_of(**self.filters())
        passing = [one.job for one in job_store(store).scan() if where.passes(one.job)]
        passing.sort(key=lambda job: -job.order)
        assert [one.job.id for one in queries.matching_jobs(store, where, 3)] == [job.id for job in passing]
        assert queries.count_jobs(store, where) == len(passing)
        assert {one.job.id for one in queries.dead_jobs(store, where, 999)} == {job.id for job in passing if job.died}
        self.note("counts", [queries.job_counts(store), queries.totals(store, store.now())])
