# pyright: reportUnnecessaryComparison=error
from later_plugins import JobHandle, RunStatus, ScheduleStatus


def known_states(job: JobHandle, run: RunStatus, schedule: ScheduleStatus) -> None:
    print(job.status() == "succeeded")
    print(job.history()[0].state == "scheduled")
    print(run.state == "running")
    print(run.steps["a"].state == "awaiting")
    print(run.states["a"] == "queued")
    print(schedule.state == "paused")
    print(schedule.missed == "once")


def mistyped_states(job: JobHandle, run: RunStatus, schedule: ScheduleStatus) -> None:
    print(job.status() == "suceeded")  # wrong
    print(job.history()[0].state == "done")  # wrong
    print(run.state == "expired")  # wrong
    print(run.steps["a"].state == "awaitng")  # wrong
    print(run.states["a"] == "skiped")  # wrong
    print(schedule.state == "pausd")  # wrong
    print(schedule.missed == "one")  # wrong
