"""Quick jobs, which a real worker takes several at a time."""

import pytest

from later_plugins import JobFailed
from tests.support.rig import running

pytestmark = pytest.mark.filterwarnings("ignore::later_plugins.NoWorkerWarning")
COUNT = 400
ODD = range(100, COUNT, 61)
"""Several, since a busy machine can make any one job look slow, and so be taken alone."""


@pytest.fixture(params=["local-sqlite-sqlite", "local-redis-redis"])
def rig(request):
    with running(request, request.param, app="tests.local.app") as rig:
        yield rig


def trail(rig):
    return list(map(int, (rig.folder / "trail").read_text().split()))


def handed_back(jobs):
    return [job for job in jobs if any("before it began" in entry.detail for entry in job.history())]


def test_a_job_that_kills_its_child_costs_the_rest_of_its_handful_nothing(rig):
    jobs = [rig.send("brisk", number, "die" if number in ODD else None) for number in range(COUNT)]
    rig.worker("-c", "1")
    for number, job in enumerate(jobs):
        if number in ODD:
            with pytest.raises(JobFailed, match="5 times"):
                job.result(60)
        else:
            assert job.result(60) == number
    assert [number for number in trail(rig) if number not in ODD] == sorted(set(range(COUNT)) - set(ODD))
    assert handed_back(jobs)


def test_a_job_that_turns_out_slow_holds_up_neither_the_outcomes_before_it_nor_the_jobs_behind(rig):
    jobs = [rig.send("brisk", number, "hold" if number in ODD else None) for number in range(COUNT)]
    for held, slow in enumerate(ODD, start=1):
        rig.worker("-c", "1")
        rig.notes("brisk", held)
        assert jobs[slow - 1].result(60) == slow - 1
        rig.wait_for_state(jobs[slow + 1].id, "queued")
    assert handed_back(jobs)
    rig.release("brisk")
    assert [job.result(60) for job in jobs] == sorted(trail(rig)) == list(range(COUNT))


def test_what_a_child_took_in_the_instant_before_it_died_is_handed_back_at_once(rig):
    for number in range(100):
        rig.send("brisk", number)
    rig.send("die_after_the_next_take")
    jobs = [rig.send("brisk", number) for number in range(100, 200)]
    assert rig.worker("-c", "1", "--burst", wait=False).wait() == 0
    assert sorted(trail(rig)) == list(range(200))
    assert "its worker was lost" in [entry.detail for entry in jobs[0].history()]
