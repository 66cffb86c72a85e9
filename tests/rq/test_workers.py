"""Each kind of worker, and workers that die or are wired wrongly."""

import pytest
import rq

from later_plugins import BatchResults, defer
from tests.support.rig import running
from tests.support.waiting import wait_until

JSON = "rq.serializers.JSONSerializer"


@pytest.mark.parametrize("kind", ["spawn", "pool"])
def test_the_other_workers_keep_a_limit_and_collect_results_with_the_json_serializer(request, kind):
    with running(request, "rq-redis-redis", options={"serializer": JSON}) as rig:
        if kind == "spawn":
            rig.worker("--serializer", JSON, kind="later_rq.SpawnWorker")
        else:
            rig.start("rq.cli", "worker-pool", "-u", rig.broker_url, "-w", "later_rq.Worker", "-n", "2", "-S", JSON)
        first, parked = (rig.send("hourly", "key", number) for number in range(2))
        with rig.batch() as batch:
            batch.add(rig.call("throttled", "member"), key="k")
        assert rig.notes("on_success", 1)[0]["results"] == {"k": "member"}
        wait_until(lambda: sorted(job.get_status() for job in (first, parked)) == ["deferred", "finished"])
        rig.jobs.hourly_room.set_limit(times=2)
        assert sorted(rig.values("hourly", 2)) == [0, 1]


def test_a_stock_worker_fails_a_limited_job_naming_the_fix_and_leaves_a_member_to_ours(request):
    with running(request, "rq-redis-redis") as rig:
        job = rig.send("limited", 1)
        with rig.batch() as batch:
            batch.add(rig.call("echo"), key="unrecorded")
        rig.worker("--burst", kind="rq.Worker").wait_for_log("done, quitting")
        assert "rq worker -w later_rq.Worker" in job.latest_result().exc_string
        assert rig.notes("limited") + rig.notes("echo") == []
        rig.worker()
        assert BatchResults(batch.id).wait(60).succeeded == len(rig.notes("echo")) == 1
        assert rig.queue().failed_job_registry.get_job_ids() == [job.id]


def test_a_burst_worker_runs_what_it_may_and_says_what_it_leaves_parked(request):
    with running(request, "rq-redis-redis") as rig:
        with rig.batch() as batch:
            batch.extend(rig.call("hourly", key) for key in range(40))
        rig.send("hourly", 0), rig.send("hourly", 1)
        worker = rig.worker("--burst", kind="later_rq.SimpleWorker")
        assert worker.wait() == 0
        assert len(rig.notes("hourly")) == 40
        assert "2 job(s) stay parked in the waiting room hourly" in worker.log


def test_the_parent_leaves_ordinary_jobs_code_to_the_horse(request):
    with running(request, "rq-redis-redis") as rig:
        (rig.folder / "plain.py").write_text("import os\nIMPORTER = os.getpid()\ndef who(): return IMPORTER\n")
        job = rig.queue().enqueue("plain.who")
        worker = rig.worker("--burst")
        worker.wait()
        assert job.return_value() not in (None, worker.pid)


def test_killing_parent_and_horse_loses_the_member_unless_it_has_retries(request):
    with running(request, "rq-redis-redis") as rig:
        doomed = [rig.worker(wait=False) for _ in range(2)]
        with rig.batch() as batch:
            batch.add(rig.call("busy", "lost"), key="lost")
            batch.add(rig.call("busy", "retried").set(retries=1), key="retried")
        rig.notes("busy", 2)
        for worker in doomed:
            worker.kill()
        rig.release("retried")
        rig.worker()
        [seen] = rig.notes("on_complete", 1)
        assert (seen["results"], seen["errors"]) == ({"retried": "retried"}, {"lost": "Lost"})


def test_a_worker_on_another_store_says_so_and_leaves_the_job_for_the_right_one(request):
    with running(request, "rq-redis-redis") as rig:
        job = defer(rig.call("echo", "mine"))
        wrong = rig.worker("--burst", env={"RIG_STORE": "sqlite:///other.sqlite3"})
        wrong.wait()
        assert ("drops the messages that were sent through the store" in wrong.log, rig.notes("echo")) == (True, [])
        rig.worker()
        assert job.result(60) == "mine"


def test_the_order_of_queues_holds_for_parked_jobs_too(request):
    with running(request, "rq-redis-redis") as rig:
        with rig.batch() as batch:
            for queue in ("low", "high"):
                for task in ("brisk_in_a_room", "brisk"):
                    batch.extend(rig.call(task, f"{queue} {task}").set(queue=queue) for _ in range(3))
        rig.worker("--burst", kind="later_rq.SimpleWorker", queues=["high", "low"]).wait()
        turns = [f"{queue} {task}" for queue in ("high", "low") for task in ("brisk", "brisk_in_a_room") * 3]
        assert rig.values("brisk")[:6] == turns[:6]
        assert sorted(rig.values("brisk")[6:]) == sorted(turns[6:])


if hasattr(rq, "RateLimit"):

    def test_rqs_own_rate_limit_on_a_limited_job_is_refused(request):
        with running(request, "rq-redis-redis") as rig:
            job = rig.send("limited", 1, rate_limit=rq.RateLimit("key", 1))
            rig.worker("--burst").wait()
            assert "use the waiting room's concurrency=" in job.latest_result().exc_string
