import asyncio
import random

import pytest

from later_plugins import JobHandle, RunNotFound, WaitingRoom, Workflow, current_step, emit
from later_plugins.workflows.store import workflow_store
from tests.support.leaks import contents
from tests.support.values import LOOKALIKES, TAGGED
from tests.workflows.conftest import on_real_stores


def test_independent_steps_run_together_and_a_join_runs_once_after_all(sim, flows):
    run = flows.diamond().start()
    [a] = sim.started()
    a.finish("A")
    b, c = sim.started()
    assert run.status().states == {"a": "succeeded", "b": "running", "c": "running", "d": "pending"}
    b.finish("B")
    b.finish("a second report")
    assert sim.started() == []
    assert run.results() == {"a": "A", "b": "B"}
    with pytest.raises(TimeoutError):
        run.wait(timeout=0)
    c.finish(None)
    sim.drain()
    assert sim.ran() == ["a", "b", "c", "d"]
    assert run.results() == {"a": "A", "b": "B", "c": None, "d": "d"}
    assert run.wait(timeout=5).state == asyncio.run(run.wait_async(5)).state == "succeeded"


def test_a_step_reads_the_inputs_and_only_its_ancestors_results(sim, flows):
    inputs = {"empty": [], "large": 2**63 + 1, "none": None}
    run = flows.of(a="", other="", b="a", c="b").start(inputs)
    sim.drain()
    step = flows.seen["c"]
    assert (step.name, step.run, step.inputs, step.event) == ("c", run, inputs, None)
    assert step.results == {"a": "a", "b": "b"}
    with pytest.raises(KeyError, match="'other' is not an ancestor of the step 'c'"):
        step.results["other"]
    assert current_step() is None


def test_a_delay_counts_from_the_last_parent_and_a_deadline_from_the_delay(sim, flows):
    workflow = flows.of(a={"delay": "10s"}, b={"after": "a", "delay": "20s", "deadline": "5s"})
    run = workflow.start()
    sim.advance("29s")
    assert run.status().states == {"a": "succeeded", "b": "scheduled"}
    sim.advance("1s")
    assert sim.times() == [10, 30]

    late = workflow.start()
    sim.advance("29s")
    sim.clock.advance(6_000)
    sim.drain()
    assert late.status().states == {"a": "succeeded", "b": "expired"}
    assert late.retry() == 1
    sim.drain()
    assert late.status().state == "succeeded"


def test_steps_keep_to_their_waiting_rooms(sim):
    task, workflow = sim.task(WaitingRoom("api", times=1, period=10)), Workflow("flow")
    for name in "abc":
        workflow.step(name, sim.call(task, name))
    run = workflow.start()
    sim.drain()
    assert list(run.status().states.values()) == ["succeeded", "waiting", "waiting"]
    sim.advance("20s")
    assert sim.times() == [0, 10, 20]


def test_those_below_a_failure_are_skipped_and_name_it_while_other_branches_go_on(sim, flows):
    flows.broken = {"b"}
    run = flows.of(a="", b="a", c="a", d="b c", e="d", f="c").start()
    sim.drain()
    status = run.status()
    assert (status.state, list(run.results())) == ("failed", ["a", "c", "f"])
    assert [(status.steps[name].state, status.steps[name].cause) for name in "de"] == [("skipped", "b")] * 2
    assert str(status.steps["b"].failure) == str(run.errors()["b"]) == "ValueError: b is broken"


def test_a_retry_by_the_host_is_not_a_failure(sim, flows):
    run = flows.of(a="", b="a").start()
    sim.started()[0].retry()
    assert run.status().states == {"a": "queued", "b": "pending"}
    sim.drain()
    assert run.status().state == "succeeded"


def test_tagged_values_reach_later_steps_and_the_runs_results(sim, flows):
    run = flows.of(a="", b="a").start()
    sim.started()[0].finish([TAGGED, LOOKALIKES])
    sim.drain()
    assert flows.seen["b"].results["a"] == run.results()["a"] == [TAGGED, LOOKALIKES]


def test_a_result_that_is_not_json_fails_its_step(sim, flows):
    run = flows.of(a="", b="a").start()
    sim.started()[0].finish({"day": object()})
    assert run.status().states == {"a": "failed", "b": "skipped"}
    assert run.errors()["a"].type == "SerializationError"
    run.retry()
    sim.drain()
    assert run.results() == {"a": "a", "b": "b"}


@pytest.mark.parametrize("days", [0, 20])
def test_retry_resumes_from_the_failure_even_after_its_job_has_gone(sim, flows, days):
    flows.broken = {"b"}
    run = flows.diamond().start()
    sim.drain()
    sim.clock.advance(days * 86_400_000)
    sim.tick()
    flows.broken = set()
    assert (run.retry(), run.retry()) == (1, 0)
    assert run.status().states == {"a": "succeeded", "b": "queued", "c": "succeeded", "d": "pending"}
    sim.drain()
    assert sim.ran() == ["a", "b", "c", "b", "d"]
    assert (run.status().state, run.errors(), run.retry()) == ("succeeded", {}, 0)


def test_a_step_retried_through_its_job_takes_the_run_on_as_far_as_other_failures_allow(sim, flows):
    flows.broken = {"b", "c"}
    run = flows.diamond().start()
    sim.drain()
    flows.broken = set()
    assert JobHandle(run.status().steps["b"].job_id).retry()
    assert run.status().state == "running"
    sim.drain()
    assert (run.status().state, run.status().steps["d"].cause) == ("failed", "c")
    JobHandle(run.status().steps["c"].job_id).retry()
    assert run.retry() == 0
    sim.drain()
    assert (run.status().state, sim.ran().count("d")) == ("succeeded", 1)


def test_cancel_stops_what_has_not_started_and_retry_takes_it_up_again(sim, flows):
    run = flows.of(a="", queued="", later={"delay": "1m"}, b="a", c="b").start()
    a, queued = sim.taken()
    a.start()
    assert run.cancel()
    assert not queued.start()
    assert run.status().state == "running"
    a.finish("a")
    sim.drain()
    assert run.status().states == {"a": "succeeded", **dict.fromkeys(["queued", "later", "b", "c"], "cancelled")}
    assert (run.status().state, run.cancel()) == ("cancelled", False)

    assert run.retry() == 3
    sim.advance("1m")
    assert dict(zip(sim.ran(), sim.times(), strict=True)) == {"a": 0, "queued": 0, "b": 0, "c": 0, "later": 60}
    assert run.status().state == "succeeded"


def test_a_cancelled_run_starts_no_further_attempt(sim, flows):
    run = flows.of(a="", b="a").start()
    [a] = sim.started()
    run.cancel()
    a.retry()
    sim.drain()
    assert (sim.ran(), run.status().state) == (["a"], "cancelled")


def test_cancelling_one_steps_job_skips_those_below_it(sim, flows):
    run = flows.of(a="", b="a", c="").start()
    JobHandle(run.status().steps["a"].job_id).cancel()
    sim.drain()
    assert run.status().states == {"a": "cancelled", "b": "skipped", "c": "succeeded"}
    assert (run.status().state, run.status().steps["b"].cause) == ("cancelled", "a")


@pytest.mark.parametrize("retried", [False, True])
def test_a_step_whose_worker_died_runs_again_and_its_late_report_is_ignored(sim, flows, retried):
    run = flows.of(a="", b="a").start()
    if retried:
        sim.started()[0].retry()
    [frozen] = sim.started()
    sim.advance("1m")
    frozen.finish("stale")
    assert run.results() == {"a": "a", "b": "b"}


def test_a_step_that_kills_every_worker_fails_as_lost_in_the_end(sim, flows):
    run = flows.of(a="", b="a").start()
    sim.advance("5m", each=sim.started)
    assert (run.errors()["a"].type, sim.ran()) == ("Lost", ["a"] * 5)


@on_real_stores
def test_a_wide_graph_is_launched_a_share_at_a_time_by_the_pump(sim, flows):
    run = flows.fan(250).start()
    sim.started()[0].finish()
    assert list(run.status().states.values()).count("queued") == 100
    sim.drain()
    assert (run.status().state, len(sim.ran()), sim.ran()[-1]) == ("succeeded", 252, "join")
    assert len(flows.seen["join"].results) == 251


@on_real_stores
def test_a_wide_cancel_whose_caller_dies_starts_nothing_and_is_finished_by_the_pump(sim, flows):
    run = flows.of(**{f"s{number}": "" for number in range(130)}).start()
    held = sim.taken()
    assert workflow_store(sim.store).change(run.id, "cancel", claim=None).result["more"]
    assert not held[-1].start()
    sim.tick()
    assert (run.status().state, set(run.status().states.values())) == ("cancelled", {"cancelled"})


def test_a_start_whose_reply_was_lost_launches_once(sim, flows, monkeypatch):
    runs = workflow_store(sim.store)
    start = runs.start
    monkeypatch.setattr(runs, "start", lambda *args, **kwargs: (start(*args, **kwargs), start(*args, **kwargs))[1])
    run = flows.diamond().start()
    sim.advance("1m")
    assert (sim.ran(), run.status().state) == (["a", "b", "c", "d"], "succeeded")


def test_results_larger_than_one_reply_are_all_read(sim, flows):
    run = flows.of(**dict.fromkeys("abcdef", "")).start()
    for job in sim.started():
        job.finish(job.args[0] * 1_000_000)
    assert run.results() == {name: name * 1_000_000 for name in "abcdef"}


def test_ended_runs_expire_and_leave_nothing_while_unfinished_ones_stay(sim, flows):
    before = contents(sim.store)
    flows.broken = {"x"}
    ended = [flows.diamond().start(), flows.of(x="", y="x", z={"wait_for": "go", "deadline": "1s"}).start()]
    unfinished = flows.of(a="", b={"after": "a", "wait_for": "go"}).start()
    sim.advance("1s")
    sim.clock.advance(29 * 86_400_000)
    assert [run.status().state for run in ended] == ["succeeded", "failed"]
    sim.clock.advance(400 * 86_400_000)
    sim.tick()
    if sim.store.kind == "redis":
        assert sim.store.client.ttl(f"{sim.store.prefix}run:{unfinished.id}") == -1
    assert [run.id for run in workflow_store(sim.store).scan()] == [unfinished.id]
    with pytest.raises(RunNotFound):
        ended[0].status()

    assert unfinished.results() == {"a": "a"}
    unfinished.cancel()
    sim.clock.advance(30 * 86_400_000)
    sim.tick()
    assert contents(sim.store) == before


def test_keep_counts_from_a_runs_latest_end(sim, flows):
    workflow, flows.broken = Workflow("brief", keep="1h"), {"a"}
    workflow.step("a", flows.call("a"))
    run = workflow.start()
    for _ in range(2):
        sim.drain()
        sim.clock.advance(3_599_999)
        assert run.retry() == 1
    sim.drain()
    sim.clock.advance(3_600_000)
    with pytest.raises(RunNotFound):
        run.retry()


@pytest.mark.parametrize("seed", range(4))
@on_real_stores
def test_whatever_happens_on_the_way_each_step_succeeds_once_and_after_its_parents(sim, flows, seed):
    rng, names = random.Random(seed), [f"s{number}" for number in range(12)]
    parents = {name: rng.sample(names[:index], min(index, rng.randint(0, 3))) for index, name in enumerate(names)}
    waits = {name: rng.choice([None, None, "go"]) for name in names}
    run = flows.of(**{name: {"after": parents[name], "wait_for": waits[name]} for name in names}).start()
    running, succeeded, emitted = [], [], False
    while len(succeeded) < len(names):
        for job in sim.started():
            [name] = job.args
            assert set(parents[name]) <= set(succeeded)
            assert name not in succeeded + [other.args[0] for other in running]
            assert emitted or not waits[name]
            running.append(job)
        action = rng.choice(["finish"] * 5 + ["fail", "retry", "retry", "cancel", "emit", "handle"])
        if action in ("finish", "fail") and running:
            job = running.pop(rng.randrange(len(running)))
            job.finish(error=OSError() if action == "fail" else None)
            succeeded += job.args * (action == "finish")
        elif action == "emit":
            emitted = emit("go", correlation_id=run.id)
        elif action == "handle" and (job_id := run.status().steps[rng.choice(names)].job_id):
            JobHandle(job_id).retry()
        elif action in ("retry", "cancel"):
            getattr(run, action)()
    assert run.status().state == "succeeded"
