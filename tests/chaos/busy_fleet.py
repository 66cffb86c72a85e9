"""A room with a backlog, on three workers of one queue that never drains. One is busy throughout, and one is killed."""

import math
from dataclasses import dataclass

from .evidence import read_jobs

BUSY, KILLED, WORKERS = 0, 2, 3
STANDING_BACKLOG = 100
LEAST_USED = 0.9


@dataclass
class Watch:
    """Times are the store's, in milliseconds."""

    times: int
    period: int
    opens: int
    closes: int
    starts: list
    chores: int
    """How many jobs with no room began meanwhile."""

    @property
    def used(self):
        """A start spends one of ``times`` places for a period. This is the share of the time that they were spent."""
        spent = (min(start + self.period, self.closes) - max(start, self.opens) for start in self.starts)
        return sum(max(span, 0) for span in spent) / (self.times * (self.closes - self.opens))

    def violations(self):
        if self.used < LEAST_USED:
            yield f"{self.used:.0%} of the quota was used from {self.opens} to {self.closes}: {self.starts}"
        for earlier, later in zip(self.starts, self.starts[self.times :], strict=False):
            if later - earlier < self.period:
                yield f"more than {self.times} starts in the period from {earlier}"
        if self.chores < len(self.starts):
            yield f"only {self.chores} jobs with no room began"


def watch(world, seconds=None):
    rig, times, period = world.rig, world.rig.jobs.PACED_TIMES, world.rig.jobs.PACED_PERIOD
    seconds = seconds or 2.2 * period
    for number in range(WORKERS):
        world.start_worker(number)
    world.wait(lambda: len(world.present()) == WORKERS, "the workers to start", 90)
    for count in range(1, 2 if rig.host == "rq" else 3):
        rig.send("endless", queue=f"own{BUSY}")
        rig.notes("began", count, value="endless")

    for _ in range(times * (math.ceil(seconds / period) + 4)):
        rig.send("paced")
    rig.notes("began", times, value="paced")
    opens, sent = rig.store.now(), 0

    def chores():
        return len(rig.notes("began", value="chore"))

    def keep_the_backlog_until(share):
        nonlocal sent
        for _ in range(STANDING_BACKLOG + chores() - sent):
            rig.send("chore")
            sent += 1
        return rig.store.now() >= opens + share * seconds * 1_000

    world.wait(lambda: keep_the_backlog_until(0.4), "the time of the kill", seconds + 60)
    world.workers.pop(KILLED).kill()
    world.wait(lambda: keep_the_backlog_until(1), "the end of the watch", seconds + 60)
    closes = rig.store.now()

    jobs = [job for job in read_jobs(rig.store).values() if job["task"].endswith("paced")]
    assert any(job["state"] == "waiting" for job in jobs), "the room has no backlog"
    assert not world.quitters, world.quitters[0].log[-5000:]
    starts = sorted(time for job in jobs for time, state, *_ in job["history"] if state == "running")
    return Watch(times, period * 1_000, opens, closes, starts, chores())
