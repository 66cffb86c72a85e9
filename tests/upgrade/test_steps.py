"""The upgrade waits for old workers, goes in bounded steps, and can be taken up by anyone at any point."""

import json
import re
import sqlite3
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import pairwise
from types import SimpleNamespace

import pytest
import redis

import later_plugins as lp
from later_plugins.jobs.store import job_store
from later_plugins.storage.base import waiting_up_to
from later_plugins.storage.opening import open_store
from later_plugins.upgrade import redis as on_redis
from later_plugins.upgrade import running
from later_plugins.upgrade import sqlite as on_sqlite
from later_plugins.upgrade.store import upgrade_store
from tests.upgrade.conftest import STOPPED, is_file
from tests.upgrade.dumping import DUMPS, keys_of, restore, text_of

OLD_KEYS = re.compile(
    r"\{later\}:(timers|trash|limits|places|limits:due|publishing|(starts|lane|line|outbox|sent|offering):.*|room:\|.*)",
    re.DOTALL,
)


def leftovers(target):
    if is_file(target):
        return re.findall(r"CREATE TABLE \W?(later_old_\w+)", text_of(target))
    return list(filter(OLD_KEYS.fullmatch, keys_of(target)))


def wipe(target):
    if is_file(target):
        for path in target.parent.glob(f"{target.name}*"):
            if path.is_file():
                path.unlink()
    else:
        with redis.Redis.from_url(target) as client:
            client.flushdb()


def visible(store):
    lp.configure(store=store)
    jobs = {
        one.job.id: (vars(one.job), one.history, one.value, one.payload) for one in job_store(store).scan(payloads=True)
    }
    rooms = [lp.WaitingRoom("api", times=2, period="10m"), lp.WaitingRoom("slots", concurrency=1)]
    return jobs, [room.status() for room in rooms]


@pytest.fixture
def small_pages(monkeypatch):
    for module in (on_redis, on_sqlite):
        monkeypatch.setattr(module, "PAGE", 7)


@pytest.fixture
def expected(target, opened):
    """What an upgrade that nothing disturbs comes to. It leaves the old store in place again."""
    restore("engine", target)
    found = visible(store := opened())
    assert len(found[0]) > 30
    store.close()
    wipe(target)
    restore("engine", target)
    return found


@pytest.mark.parametrize("dump", ["engine", "celery", "plain"])
def test_nothing_of_the_old_form_is_left(target, opened, dump):
    restore(dump, target)
    assert is_file(target) or leftovers(target)
    opened().identify()
    assert leftovers(target) == []


def test_a_new_store_needs_none_of_it(target, processes):
    program = (
        "import sys, later_plugins as lp; lp.configure(store=sys.argv[1]); lp.defer(lp.call(print));"
        "assert 'later_plugins.upgrade.running' not in sys.modules"
    )
    url = f"sqlite:///{target}" if is_file(target) else target
    assert processes.start([sys.executable, "-c", program, url]).wait() == 0
    assert leftovers(target) == []


def test_it_waits_for_an_old_worker_and_names_it(target, opened):
    before, store = text_of(restore("engine", target)), opened(after=0)
    lp.configure(store=store)
    for use in (store.identify, lambda: lp.JobHandle.find("done"), lambda: lp.defer(lp.call(print))):
        with waiting_up_to(0), pytest.raises(lp.StoreUnavailable, match="the worker sim still runs an older"):
            use()
    assert text_of(target) == before
    store.clock.advance(30_000)
    assert lp.JobHandle.find("done").result() == "done"


def test_it_waits_for_the_last_job_of_a_worker_that_is_shutting_down(target, opened):
    restore("engine", target)
    store = opened(after=29_000)  # its presence has lapsed, and the lease that it gave four seconds later has not
    with waiting_up_to(0), pytest.raises(lp.StoreUnavailable, match="the worker of job"):
        store.identify()


def test_a_sender_goes_on_when_the_old_worker_goes_within_its_retry_timeout(target, opened, monkeypatch):
    restore("engine", target)
    store = opened(after=0)
    own_time = SimpleNamespace(monotonic=time.monotonic, sleep=lambda seconds: store.clock.advance(10_000))
    monkeypatch.setattr(running, "time", own_time)  # other threads sleep too
    assert job_store(store).read(key="done").value == '"done"'


def test_whichever_step_is_the_last_before_a_kill_another_process_finishes(target, opened, expected, small_pages):
    for made in range(100):
        steps = upgrade_store(killed := opened())
        assert not steps.begin()
        more = all(steps.move() is not None for _ in range(made))
        killed.close()
        store = opened()
        assert visible(store) == expected
        assert leftovers(target) == []
        store.close()
        wipe(target)
        restore("engine", target)
        if not more:
            break
    assert 6 < made < 99


def test_nobody_uses_a_store_that_is_half_moved(target, opened, expected, small_pages, monkeypatch):
    monkeypatch.setattr(running, "_LEAST_WORK", 0)
    store, refusals = opened(), []
    while True:
        try:
            with waiting_up_to(0):
                assert visible(store) == expected
                break
        except lp.StoreUnavailable as error:
            refusals.append(str(error))
    assert len(refusals) > 5
    assert all("is being upgraded" in text for text in refusals)


def test_several_processes_may_help_at_once(opened, expected, small_pages):
    stores = [opened() for _ in range(4)]
    with ThreadPoolExecutor(4) as pool:
        assert len(set(pool.map(lambda store: store.identify(), stores))) == 1
    assert visible(stores[0]) == expected


@pytest.mark.parametrize("target", ["redis"], indirect=True)
def test_a_page_that_another_process_has_moved_meanwhile_is_not_moved_again(opened, expected, monkeypatch):
    slow = opened()
    steps, run = upgrade_store(slow), slow.run_in_any_format
    steps.begin()

    def overtaken(script, **request):
        if script.name == "move":
            upgrade_store(opened()).move()
        return run(script, **request)

    monkeypatch.setattr(slow, "run_in_any_format", overtaken)
    while steps.move() is not None:
        pass
    assert visible(opened()) == expected


@pytest.mark.parametrize(("limit", "value", "most"), [("PAGE", 7, 7), ("PAGE_BYTES", 1, 1)])
def test_a_step_is_bounded_in_count_and_in_bytes(target, opened, monkeypatch, limit, value, most):
    def left():
        if not is_file(target):
            with redis.Redis.from_url(target) as client:
                return client.zcard("{later}:timers") + client.zcard("{later}:trash")
        with closing(sqlite3.connect(target)) as connection:
            return connection.execute("SELECT count(*) FROM later_old_jobs").fetchone()[0]

    for module in (on_redis, on_sqlite):
        monkeypatch.setattr(module, limit, value)
    restore("engine", target)
    steps = upgrade_store(opened())
    steps.begin()
    counts = [left()]
    while counts[-1]:
        steps.move()
        counts.append(left())
    assert max(before - after for before, after in pairwise(counts)) == most


@pytest.mark.parametrize("target", ["redis"], indirect=True)
def test_a_process_that_is_running_upgrades_a_backup_that_is_put_back(target, opened, expected):
    store = opened()
    assert visible(store) == expected
    wipe(target)
    restore("engine", target)
    assert visible(store) == expected


@pytest.mark.parametrize("target", ["redis"], indirect=True)
def test_a_pump_moves_what_an_old_sender_writes_afterwards(target, resume, caplog):
    app = resume()
    app.sim.drain()
    available = app.wide.status().available
    with redis.Redis.from_url(target) as client:
        for key, (kind, value) in json.loads((DUMPS / "late.json").read_text()).items():
            if OLD_KEYS.fullmatch(key) or ":job:" in key or ":parked:" in key or key.endswith(":keys"):
                client.hset(key, mapping=value) if kind == "hash" else client.zadd(key, value)
    app.sim.advance("1s")
    assert leftovers(target) == []
    assert app.wide.status().available == available - 40
    assert "an older later-plugins still sends" in caplog.text
    app.sim.advance("1h")
    late = [name for name in app.sim.ran() if str(name).startswith("late-")]
    assert sorted(late) == ["late-api-0", "late-api-1", "late-api-2", "late-deferred"]
    assert app.api.status().waiting == 0


def test_an_old_senders_writes_to_a_file_fail(tmp_path):
    store = open_store(path := restore("engine", tmp_path / "later.sqlite3"))
    store.clock = lambda: STOPPED + 60_000
    store.identify()
    store.close()
    with closing(sqlite3.connect(path)) as connection:
        for statement in ("INSERT INTO later_inbox (id) VALUES ('a')", "SELECT outbox FROM later_jobs"):
            with pytest.raises(sqlite3.OperationalError, match="no such"):
                connection.execute(statement)
