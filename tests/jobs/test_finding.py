import sqlite3
from contextlib import closing

import pytest
from click.testing import CliRunner

from later_plugins import Batch, ConfigurationError, JobHandle, WaitingRoom, defer, find_jobs
from later_plugins.cli import cancel
from later_plugins.cli.main import main
from later_plugins.jobs import queries
from later_plugins.jobs.bulk import cancel_steps
from later_plugins.jobs.queries import Filter, filter_of
from later_plugins.jobs.store import job_store
from later_plugins.repair.walk import walk
from later_plugins.storage.current import runtime_of
from tests.cli.running import as_json, command
from tests.support.leaks import contents
from tests.support.marks import on_real_stores


def broken(value=None, key=None):
    raise ValueError(value)


def ids(**filters):
    found = find_jobs(**filters)
    listed = [job.id for job in found]
    assert (found.count(), bool(found)) == (len(listed), bool(listed))
    return listed


def add_all(sim, task, count, key="ann", **options):
    with Batch() as batch:
        batch.extend(sim.call(task, number, key).set(**options) for number in range(count))
    return batch


def test_each_filter_finds_its_jobs_before_and_after_they_end(sim):
    room = WaitingRoom("crm: é/1", times=100, period=1, key="key")
    limited, plain = sim.task(room, name="shop.sync"), sim.task(name="shop.mail")
    sim.queues.append("slow")
    ann = defer(sim.call(limited, 1, "ann").set(tags="vip")).id
    mail = defer(sim.call(plain, 2).set(queue="slow")).id
    with Batch() as batch:
        bob = batch.add(sim.call(limited, 3, "bob"))
    assert ids(state=" Waiting") == [bob, ann]
    for _ in range(2):
        assert ids() == [bob, mail, ann]
        assert ids(task="sync") == ids(room=room) == ids(room="crm: é/1") == [bob, ann]
        assert ids(key="ann") == ids(room=room, key="ann") == ids(tag="vip") == [ann]
        assert ids(batch=batch) == ids(batch=batch.id, key="bob") == [bob]
        assert ids(queue="slow") == [mail]
        assert ids(tag="vip", key="bob") == ids(room="crm") == ids(task="ync") == []
        sim.drain()
    assert ids(state=["succeeded"]) == [bob, mail, ann]


def test_a_key_is_a_rooms_or_defers_and_a_members_only_within_its_batch(sim):
    users, shops = (sim.task(WaitingRoom(name, concurrency=1, key="key")) for name in ("users", "shops"))
    user, shop = (defer(sim.call(task, 1, 7)).id for task in (users, shops))
    deferred = defer(sim.call(sim.task(), 1), key=7).id
    with Batch() as batch:
        member = batch.add(sim.call(sim.task(), 1), key=7)
    assert ids(key=7) == ids(key="7") == [deferred, shop, user]
    assert ids(room="users", key=7) == [user]
    assert ids(batch=batch, key=7) == [member]

    pair, text = (defer(sim.call(users, 1, key)).id for key in (["a", "é"], "a/é"))
    odd = defer(sim.call(sim.task(), 1), key="a/é").id
    assert ids(key=("a", "é")) == [job["id"] for job in as_json("jobs", "--key", "a", "--key", "é")] == [pair]
    assert ids(key="a/é") == [odd, text]


def test_a_job_in_two_rooms_with_one_key_is_found_once(sim):
    task = sim.task(*(WaitingRoom(name, concurrency=1, key="key") for name in "ab"))
    job = defer(sim.call(task, 1, "ann"))
    assert ids(key="ann") == ids(room="a") == ids(room="b", key="ann") == [job.id]


def test_a_job_is_found_in_the_room_that_its_worker_puts_it_in(sim):
    job = defer(sim.call(sim.task(WaitingRoom("old", concurrency=1), name="sync"), 1, "ann"))
    sim.task(WaitingRoom("new", concurrency=1, key="key"), name="sync")
    sim.drain()
    assert (ids(room="old"), ids(room="new"), ids(key="ann")) == ([], [job.id], [job.id])


@pytest.mark.parametrize(
    ("filters", "words"),
    [({"state": "faild"}, "did you mean 'failed'"), ({"state": []}, "not a state"), ({"key": 1.5}, "not float")],
)
def test_a_bad_filter_is_refused(filters, words):
    with pytest.raises(ConfigurationError, match=words):
        find_jobs(**filters)


def test_pages_hold_each_job_once_while_jobs_come_and_change(sim):
    tasks = [sim.task(), sim.task(WaitingRoom("api", times=3, period=1))]
    made = [defer(sim.call(tasks[number % 2], number), delay=1 + number % 7).id for number in range(40)]
    seen, cursor = [], None
    for _ in range(7):
        page = queries.job_page(sim.store, Filter(), 6, cursor)
        seen, cursor = seen + [one.job.id for one in page.jobs], page.cursor
        defer(sim.call(tasks[0], 0))
        sim.advance(1)
    assert (seen, cursor) == (made[::-1], None)
    with pytest.raises(ValueError, match="not the cursor"):
        queries.job_page(sim.store, Filter(), 6, "1 OR 1")


def test_jobs_that_died_in_the_same_millisecond_are_each_listed_once(sim):
    task = sim.task()
    made = set()
    for _ in range(3):  # a thousand numbers apart, so that they share a position
        made.add(job := defer(sim.call(task, 1), delay="1h").id)
        job_store(sim.store).end(job, "failed")
        order = job_store(sim.store).read(job).job.order + 999
        if sim.store.kind == "sqlite":
            with sim.store.step() as step:
                step.set("sequence", order)
        else:
            sim.store.client.hset(sim.store.prefix + "meta", "sequence", order)
    assert sorted(one.job.id for one in queries.dead_jobs(sim.store, Filter(), 1)) == sorted(made)


@on_real_stores
def test_cancel_stops_one_tenant_in_bounded_steps(sim):
    room = WaitingRoom("crm", concurrency=1, key="key")
    task = sim.task(room)
    gone, kept = add_all(sim, task, 450), add_all(sim, task, 2, "bob")
    running = sim.started()
    steps = []
    assert find_jobs(key="ann").cancel(steps.append) == 449
    assert steps == [200, 200, 49]
    for job in running:
        job.finish()
    sim.drain()
    assert (room.status().waiting, len(sim.ran())) == (0, 3)
    assert len(ids(batch=gone, state="cancelled")) == 449
    assert len(ids(batch=kept, state="succeeded")) == 2
    assert find_jobs(key="ann").cancel() == find_jobs(state="running").cancel() == 0


def test_a_bulk_step_handles_about_a_megabyte(sim):
    task = sim.task()
    for _ in range(4):
        defer(sim.call(task, "x" * 600_000), delay="1h")
    assert list(cancel_steps(runtime_of(), Filter())) == [(2, 2), (2, 2)]


@on_real_stores
def test_retry_reaches_each_dead_job_once_and_in_order_though_it_fails_again(sim):
    task = sim.task(body=broken)
    add_all(sim, task, 210)
    sim.drain()
    assert find_jobs(task=task).retry(lambda _: sim.drain()) == 210
    assert sim.ran() == [*range(210)] * 2


def snapshot(store):
    if store.kind == "redis":
        return {key: store.client.dump(key) for key in store.client.scan_iter()}
    with closing(sqlite3.connect(store.path)) as connection:
        return list(connection.iterdump())


@on_real_stores
def test_reading_changes_nothing_and_the_indexes_go_with_the_jobs(sim):
    task = sim.task(WaitingRoom("api", concurrency=9, key="key"))
    job = defer(sim.call(task, 1, "ann").set(tags="vip"), key="k")
    defer(sim.call(sim.task(body=broken), 1))
    add_all(sim, task, 3)
    sim.drain()
    sim.clock.advance(100 * 86_400_000)
    before = snapshot(sim.store)
    assert ids() == ids(tag="vip") == ids(key="ann") == list(job_store(sim.store).scan()) == as_json("dead") == []
    assert job_store(sim.store).read(job.id) is JobHandle.find("k") is None
    assert snapshot(sim.store) == before
    sim.tick()
    assert [name for name in contents(sim.store) if "job" in name or "index" in name] == []


@on_real_stores
@pytest.mark.parametrize(("pattern", "table"), [("index:*", "later_job_index"), ("jobs:kinds", "later_job_counts")])
def test_repair_makes_lost_indexes_again(sim, pattern, table):
    job = defer(sim.call(sim.task(), 1).set(tags="vip"), delay="1h")
    if sim.store.kind == "redis":
        sim.store.client.delete(*sim.store.client.keys(sim.store.prefix + pattern))
    else:
        with sim.store.step() as step:
            step.execute(f"DELETE FROM {table}")
    assert ids(state="scheduled") == []
    assert any(list(walk(sim.store, repair=True)))
    assert ids(state="scheduled") == ids(tag="vip") == [job.id]
    assert not any(walk(sim.store, repair=False))


def work(store, query):
    """Redis's commands with the bytes of its replies, or the instructions of SQLite's virtual machine."""
    if store.kind == "redis":
        store.client.config_resetstat()
        query()
        sent = store.client.info("stats")["total_net_output_bytes"]
        return sum(one["calls"] for one in store.client.info("commandstats").values()) + sent // 100
    ticks = []
    with store.step(write=False) as step:
        step.connection.set_progress_handler(lambda: ticks.append(1), 1)
    query()
    step.connection.set_progress_handler(None, 1)
    return len(ticks)


@on_real_stores
def test_a_page_or_a_count_by_one_filter_takes_the_same_work_among_many_jobs(sim):
    store, task = sim.store, sim.task(WaitingRoom("rare", concurrency=1, key="key"))
    batch = add_all(sim, task, 12, queue="slow", tags="vip")
    common = sim.task()
    add_all(sim, common, 30, tags="bulk")
    given = [{"state": "waiting"}, {"task": task}, {"queue": "slow"}, {"tag": "vip"}, {"room": "rare"}]
    given += [{"key": "ann"}, {"batch": batch}, {"state": "queued"}, {"tag": "bulk"}, {"task": common}, {}]

    def measure(where):
        def query():
            return queries.job_page(store, where, 10), queries.count_jobs(store, where)

        return min(work(store, query) for _ in range(3))  # Redis also counts what a sentinel asks meanwhile

    measure(Filter())  # which loads the scripts
    measure(Filter(tag="vip"))
    few = [measure(filter_of(**one)) for one in given]
    add_all(sim, common, 1500, tags="bulk")
    assert [measure(filter_of(**one)) for one in given] == pytest.approx(few, rel=0.1)


def test_the_commands_ask_before_they_change_many_jobs(sim):
    task = sim.task(WaitingRoom("crm", concurrency=1, key="key"), body=broken)
    add_all(sim, task, 4)
    [running] = sim.started()

    def answered(answer):
        return CliRunner().invoke(main, ["cancel", "--key", "ann"], input=answer)

    assert "Cancel 3 jobs, and any" in answered("n\n").output
    assert answered("").exit_code == 1
    assert len(ids(state="waiting")) == 3
    assert answered("y\n").output.splitlines()[-3::2] == ["Cancelled 3 jobs", "1 job had started, and will run on."]
    running.finish(error=ValueError())
    assert [job["id"] for job in as_json("dead", "--room", "crm")] == [running.id]
    assert command("retry", "--room", "crm", "--yes") == "Retrying 1 job\n"
    assert command("retry", "--room", "crm") == "No jobs to retry.\n"


def test_cancelling_by_key_alone_also_tells_each_keyed_room(sim, monkeypatch):
    sim.task(WaitingRoom("keyed", concurrency=1, key="key"), WaitingRoom("whole", concurrency=1))
    told = []
    monkeypatch.setattr(cancel, "cancel_sent", lambda store, room, key: told.append((room, key)))
    assert command("cancel", "--key", "ann", "--tag", "x", "--yes") == "No jobs to cancel.\n"
    assert "still in the broker" in command("cancel", "--key", "ann", "--yes")
    assert told == [("keyed", ("ann",))]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["cancel", "--yes"], "give ids, or a filter"),
        (["cancel", "id", "--tag", "x"], "not both"),
        (["cancel", "--key", "", "--yes"], "--key is empty"),
        (["retry", "--state", "running"], "only a failed or expired job"),
    ],
)
def test_a_command_that_could_not_mean_what_it_says_is_refused(sim, arguments, words):
    assert words in command(*arguments, exit_code=2)
