"""``later run``, as real processes."""

import os
import signal

import psutil
import pytest

from later_plugins import JobFailed, Schedule, defer
from tests.support.rig import LEASE, Rig, running
from tests.support.servers import RedisServer
from tests.support.waiting import wait_until

pytestmark = pytest.mark.filterwarnings("ignore::later_plugins.NoWorkerWarning")
APP = "tests.local.app"
SQLITE = "local-sqlite-sqlite"


@pytest.fixture(scope="module")
def shared(request):
    with Rig(request, SQLITE, app=APP) as rig:
        rig.worker(queues=())
        yield rig


@pytest.fixture
def served(shared):
    with shared.active():
        yield shared


@pytest.fixture
def rig(request):
    with running(request, getattr(request, "param", SQLITE), app=APP) as rig:
        yield rig


def failure_of(job):
    with pytest.raises(JobFailed) as caught:
        job.result(60)
    return caught.value.failure


def states(job):
    return [entry.state for entry in job.history()]


def gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_with_no_queues_named_it_serves_them_all_and_logs_each_job(served):
    job = served.send("echo", 1, queue="made up")
    assert job.result(60) == 1
    served.processes.started[0].wait_for_log(f"tests.workers.app.echo[{job.id}] succeeded in ")


def test_the_log_shows_a_traceback_and_no_control_codes(served):
    failure_of(served.send("fail", "red\x1b[31m"))
    log = served.processes.started[0].log
    assert "is dead: ValueError: red\\x1b[31m\nTraceback" in log
    assert "\x1b" not in log


def test_the_job_of_a_killed_child_runs_again_without_spending_a_retry(served):
    job = served.send("held", "child")
    os.kill(served.notes("held", 1, value="child")[0]["pid"], signal.SIGKILL)
    served.release("child-2")
    assert job.result(60) == 2
    assert {entry.attempt for entry in job.history()} == {0}


def test_a_job_that_keeps_killing_its_child_is_dead_after_five_times(served):
    failure = failure_of(served.send("poison", retries=100))
    assert (failure.type, len(served.notes("poison"))) == ("Lost", 5)
    assert served.send("echo", "still here").result(60) == "still here"


@pytest.mark.parametrize("task", ["sleep", "sleep_async"])
def test_a_timeout_lets_a_job_clean_up_and_spends_a_retry(served, task):
    failure = failure_of(served.send(task, timeout=0.3, retries=1, backoff=0))
    assert str(failure) == "JobTimeout: the job ran for more than 300ms"
    assert len(served.notes("cleaned up", value=task)) == 2


def test_a_timeout_kills_a_job_that_will_not_stop_and_its_subprocesses(served):
    failure = failure_of(served.send("stubborn", timeout=1))
    assert str(failure) == "JobTimeout: the job ran for more than 1s, and was killed"
    [helper] = served.values("stubborn")
    wait_until(lambda: gone(helper))


def test_a_job_that_holds_the_interpreter_keeps_its_lease(served):
    job = served.send("hog", LEASE + 1)
    job.result(60)
    assert states(job) == ["queued", "running", "succeeded"]


def test_a_schedule_fires(served):
    schedule = Schedule.create("pulse", "1s", served.call("echo", "pulse"))
    served.notes("echo", 2, value="pulse")
    schedule.delete()


def test_a_job_may_fork(served):
    jobs = [served.send("pool"), served.send("fork", 0), served.send("fork", 7)]
    assert [job.result(60) for job in jobs] == ["ended", 0, 7]


@pytest.mark.parametrize("rig", [SQLITE, "local-redis-redis"], indirect=True)
def test_a_burst_runs_its_queues_by_priority_then_age_and_exits(rig):
    sent = [("a", 0), ("b", 0), ("a", -1), ("b", 5), ("elsewhere", 9), ("a", 0), ("a", 5)]
    jobs = [rig.send("echo", n, queue=queue, priority=priority) for n, (queue, priority) in enumerate(sent)]
    future = defer(rig.call("echo", "future").set(queue="a"), delay="1h")
    assert rig.worker("--burst", "-c", "1", queues=[" a", "b ", ""]).wait() == 0
    assert rig.values("echo") == [3, 6, 0, 1, 5, 2]
    assert (jobs[4].status(), future.status()) == ("queued", "scheduled")


def test_a_burst_follows_what_its_jobs_lead_to_and_says_what_stays_parked(rig):
    rig.send("relay", 3)
    for number in range(3):
        rig.send("hourly", "key", number)
    worker = rig.worker("--burst")
    assert worker.wait() == 0
    assert (rig.values("relay"), rig.values("hourly")) == ([3, 2, 1, 0], [0])
    assert "2 job(s) stay parked in the waiting room hourly" in worker.log


def test_children_die_with_their_supervisor_and_a_burst_recovers_their_jobs(rig):
    worker = rig.worker()
    job = rig.send("held", "all")
    child = rig.notes("held", 1)[0]["pid"]
    worker.signal(signal.SIGKILL)
    wait_until(lambda: gone(child))
    died = rig.store.now()
    wait_until(lambda: rig.store.now() > died + LEASE * 500)
    rig.release("all-2")
    assert rig.worker("--burst").wait() == 0
    assert job.result(0) == 2
    assert {entry.attempt for entry in job.history()} == {0}


def test_a_stale_worker_cannot_overwrite_a_newer_attempt(rig):
    stale = rig.worker()
    job = rig.send("held", "stale")
    rig.notes("held", 1)
    rig.freeze(stale)
    rig.worker()
    rig.notes("held", 2)
    rig.release("stale-1")
    stale.resume()
    stale.wait_for_log("was not recorded")
    assert job.status() == "running"
    rig.release("stale-2")
    assert job.result(60) == 2


def test_a_worker_sits_out_an_outage_of_redis(request, tmp_path):
    with RedisServer(tmp_path) as server, running(request, "local-redis-redis", app=APP, redis_server=server) as rig:
        worker = rig.worker()
        job = rig.send("held", "outage")
        rig.notes("held", 1)
        server.process.freeze()
        rig.release("outage-1")
        worker.wait_for_log("is unavailable")
        server.process.resume()
        assert (job.result(60), rig.send("echo", "back").result(60)) == (1, "back")


def test_the_first_signal_lets_jobs_finish_and_the_second_hands_them_back(rig):
    worker = rig.worker()
    finishing, returned = rig.send("held", "finishing"), rig.send("held", "returned")
    rig.notes("held", 2)
    untouched = rig.send("echo")
    os.killpg(worker.pid, signal.SIGINT)  # as a terminal does
    worker.wait_for_log("a second signal hands them back")
    rig.release("finishing-1")
    assert finishing.result(60) == 1
    assert worker.alive
    worker.signal(signal.SIGTERM)
    assert (worker.wait(), worker.tree()) == (0, [])
    assert [(entry.state, entry.attempt, entry.detail) for entry in returned.history()][-1] == (
        "queued",
        0,
        "handed back",
    )
    assert states(untouched) == ["queued"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [(["-c", "0"], "0 is not in the range"), (["-Q", " ,"], "names no queue"), (["--db", "no/such.db"], "folder")],
)
def test_a_mistake_gets_one_line(rig, arguments, message):
    worker = rig.worker(*arguments, queues=(), wait=False)
    assert worker.wait() != 0
    assert message in worker.log.splitlines()[-1]
    assert "Traceback" not in worker.log
