"""Schedules on each store, with a worker driven by hand. The clock starts on the hour."""

from dataclasses import replace

import pytest

from later_plugins import ConfigurationError, Schedule, ScheduleNotFound, current_occurrence, every
from later_plugins.core import hosts
from later_plugins.core.durations import HOUR, MINUTE
from later_plugins.core.times import instant, to_datetime
from later_plugins.schedule import definition
from later_plugins.schedule.occurrences import MOST_MISSED, advance
from later_plugins.schedule.periodic import ScheduleWork
from later_plugins.schedule.record import Change
from later_plugins.schedule.store import scan, schedule_store
from tests.support.leaks import contents
from tests.support.marks import on_real_stores
from tests.support.sim import Sim


@pytest.fixture
def ran():
    """(argument, intended minute) for each run."""
    return []


@pytest.fixture
def worker(sim, ran):
    """Starts a worker, whose code is a function that makes its declarations."""

    def note(value=None):
        ran.append((value, (instant(current_occurrence().time) - sim.began) / MINUTE))

    def start(code=lambda call: None, broker="sim"):
        new = Sim(sim.store, sim.clock)
        new.broker, new.tasks["note"] = broker, note
        new._message = lambda *given: replace(Sim._message(new, *given), route=f"{broker}|default")
        new.pump.beat()
        code(lambda value=None: new.call("note", value))
        new.pump.beat()
        definition.declared.clear()  # each worker stands for a process of its own
        new.drain()
        return new

    return start


@pytest.fixture(params=["declared", "created"])
def scheduled(request, worker):
    """Starts a worker on one schedule, called "job", that is made in either way."""

    def start(rule, **options):
        if request.param == "declared":
            return worker(lambda call: every(rule, call(), name="job", **options))
        return worker(lambda call: Schedule.get("job") or Schedule.create("job", rule, call(), **options))

    return start


def minutes(ran):
    return [minute for _, minute in ran]


def hop(clock, *workers, by=10_000, times=1):
    for _ in range(times):
        clock.advance(by)
        for one in workers:
            one.pump.beat()
            one.drain()


def test_an_interval_fires_on_its_grid_however_late_the_pump_is(scheduled, clock, ran):
    hop(clock, scheduled("1s"), by=1_001, times=5)
    assert minutes(ran) == [second / 60 for second in range(1, 6)]


def test_many_pumps_fire_each_occurrence_once(scheduled, clock, ran):
    hop(clock, *(scheduled("1m") for _ in range(3)), by=MINUTE, times=3)
    assert minutes(ran) == [1, 2, 3]


def test_a_pump_that_froze_between_reading_and_firing_fires_nothing(worker, sim, clock, ran):
    live = worker(lambda call: Schedule.create("job", "1m", call()))
    clock.advance(MINUTE)
    schedules = schedule_store(sim.store)
    stale = advance(sim.store, schedules.look("sim", 1).due[0][0], clock.now, 0)
    live.drain()
    assert (len(stale.runs), schedules.fire("sim", [stale])) == (1, [False])
    live.drain()
    assert minutes(ran) == [1]


def test_a_step_whose_reply_was_lost_is_safe_to_repeat(worker, sim, clock, ran):
    live = worker(lambda call: Schedule.create("job", "1m", call()))
    clock.advance(MINUTE)
    change = advance(sim.store, next(scan(sim.store)), clock.now, 0)
    assert [schedule_store(sim.store).fire("sim", [change]) for _ in range(2)] == [[True], [True]]
    live.drain()
    assert minutes(ran) == [1]


@pytest.mark.parametrize(("missed", "caught_up"), [("once", [180]), (" Skip ", []), ("all", [60, 120, 180])])
def test_three_missed_occurrences(scheduled, clock, ran, missed, caught_up):
    scheduled("1h", missed=missed)
    clock.advance(3 * HOUR + 30 * MINUTE)
    hop(clock, scheduled("1h", missed=missed), by=30 * MINUTE)
    assert minutes(ran) == [*caught_up, 240]


@pytest.mark.parametrize("store", ["redis", "sqlite"], indirect=True)
def test_catching_up_is_capped_at_the_latest(worker, clock, ran):
    live = worker(lambda call: every("1m", call(), missed="all"))
    hop(clock, live, by=5_000 * MINUTE)
    assert minutes(ran) == list(range(5_001 - MOST_MISSED, 5_001))


@pytest.mark.parametrize("missed", ["once", "skip", "all"])
def test_a_restart_across_an_occurrence_neither_repeats_nor_skips(scheduled, clock, ran, missed):
    hop(clock, scheduled("1h", missed=missed), by=HOUR)
    scheduled("1h", missed=missed)
    clock.advance(HOUR + 20_000)
    scheduled("1h", missed=missed)
    scheduled("1h", missed=missed)
    assert minutes(ran) == [60, 120]


def test_no_overlap_skips_while_the_last_run_is_unfinished(scheduled, clock, ran):
    live = scheduled("5s", overlap=False)
    clock.advance(5_000)
    [first] = live.started()
    hop(clock, live, by=5_000, times=2)
    assert ran == []
    first.finish()
    hop(clock, live, by=5_000)
    assert minutes(ran) == [20 / 60]


def test_runs_overlap_by_default_and_a_failure_ends_nothing(scheduled, clock):
    live, runs = scheduled("5s"), []
    for _ in range(2):
        clock.advance(5_000)
        runs += live.started()
    for run in runs:
        run.finish(error=ValueError("no"))
    assert (len(runs), Schedule("job").status().last_job.status()) == (2, "failed")
    clock.advance(5_000)
    assert len(live.started()) == 1


def test_a_pause_outlasts_a_restart_and_is_not_caught_up(scheduled, clock, ran):
    scheduled("1h", missed="all")
    Schedule("job").pause()
    live = scheduled("1h", missed="all")
    hop(clock, live, by=HOUR, times=2)
    status = Schedule("job").status()
    assert (status.state, status.next_at) == ("paused", None)
    Schedule("job").resume()
    clock.advance(HOUR)
    live.drain()  # with no beat
    assert minutes(ran) == [180]


def test_a_schedule_deleted_from_the_code_stops_and_keeps_its_place(worker, sim, clock, ran):
    def code(call):
        every("10s", call(), name="job", missed="all")

    worker(code)
    hop(clock, worker(), times=6)
    assert (ran, Schedule("job").status().state) == ([], "inactive")
    worker(code)
    assert len(ran) == 6
    with pytest.raises(ConfigurationError, match="declared in code"):
        Schedule("job").delete()
    clock.advance(sim.lease)
    assert (Schedule("job").delete(), list(Schedule.list())) == (True, [])


def test_in_a_rolling_deploy_the_newer_declaration_holds_while_its_workers_live(worker, clock, ran):
    def old_code(call):
        every("20s", call("old"), name="job")

    old = worker(old_code)
    hop(clock, old, times=2)
    new = worker(lambda call: every("1m", call("new"), name="job"))
    restarted = worker(old_code)
    hop(clock, old, restarted, new, times=10)
    assert ran == [("old", 1 / 3), ("new", 1), ("new", 2)]
    hop(clock, old, restarted, times=6)  # rolled back
    assert ran[3:] == [("old", 8 / 3), ("old", 3)]


def test_a_deploy_across_an_occurrence_runs_it_once_with_the_new_code(worker, clock, ran):
    worker(lambda call: every("1h", call("old"), name="job"))
    clock.advance(HOUR + 5_000)
    worker(lambda call: every("30m", call("new"), name="job", missed="all"))
    assert ran == [("new", 60)]


def test_a_rollback_takes_over_at_once(worker, clock, ran):
    def version(name):
        return worker(lambda call: every("1m", call(name), name="job"))

    version("first")
    second = version("second")
    hop(clock, second, times=5)
    hop(clock, second, version("first"))
    assert ran == [("first", 1)]


def test_two_apps_on_one_store_keep_one_name_apart(worker, clock, ran, monkeypatch):
    shop, blog = (worker(lambda call, n=n: Schedule.create("job", "1m", call(n)), f"sim:{n}") for n in ("shop", "blog"))
    hop(clock, shop, by=MINUTE)
    assert ran == [("shop", 1)]
    monkeypatch.setattr(hosts, "_chosen", [])
    hosts.prefer(None)
    with pytest.raises(ConfigurationError, match=r"broker=.*'sim:blog', 'sim:shop'"):
        Schedule("job").status()
    hosts.prefer(shop)
    assert [Schedule("job").delete(), Schedule("job").delete()] == [True, False]
    hop(clock, shop, blog, by=MINUTE)
    assert ran[1:] == [("blog", 2)]
    assert Schedule("job", broker="sim:blog").delete()


def test_creating_again_changes_a_schedule_and_keeps_what_was_due(worker, sim, clock, ran):
    live = worker(lambda call: Schedule.create("job", "1h", call("old")))
    clock.advance(HOUR)
    Schedule.create(" job ", "30m", live.call("note", "new"))
    live.drain()
    hop(clock, live, by=30 * MINUTE)
    assert ran == [("new", 60), ("new", 90)]


def test_a_name_is_either_declared_or_created(worker, sim, clock, ran, caplog):
    live = worker(lambda call: every("1m", call("declared"), name="a"))
    with pytest.raises(ConfigurationError, match="declared in code"):
        Schedule.create("a", "1m", live.call("note"))
    Schedule.create("b", "1m", live.call("note", "created"))
    hop(clock, worker(lambda call: every("1m", call("clash"), name="b")), by=MINUTE)
    assert ran == [("created", 1)]
    assert caplog.text.count("made with Schedule.create has that name") == 1


def test_schedules_are_listed_by_name_and_leave_nothing_when_deleted(sim, monkeypatch):
    for module in ("redis.store", "sql.store"):
        monkeypatch.setattr(f"later_plugins.schedule.{module}.PAGE", 2)
    task, names = sim.task(), ["*", "a", "a b", "a:7", "é|{x}"]
    before = contents(sim.store)
    for name in names:
        Schedule.create(name, "0 8 1 * *", sim.call(task), timezone="Asia/Tokyo")
    assert sorted(status.name for status in Schedule.list()) == names
    status = Schedule.get("a").status()
    assert status.next_at.isoformat() == "2027-02-01T08:00:00+09:00"
    assert (status.state, status.task, status.declared, status.last_at) == ("active", task, False, None)
    assert "08:00 (Asia/Tokyo)" in status.description
    assert all(Schedule(name).delete() for name in names)
    assert (Schedule.get("a"), contents(sim.store)) == (None, before)
    with pytest.raises(ScheduleNotFound, match="no schedule 'a'"):
        Schedule("a").pause()


def test_an_unreadable_rule_holds_up_no_other_schedule(worker, sim, clock, ran, caplog):
    live = worker(lambda call: [Schedule.create(name, "1m", call(name)) for name in "ab"])
    record = next(scan(sim.store))
    schedule_store(sim.store).edit(Change(replace(record, terms=replace(record.terms, rule={"format": 99}))))
    hop(clock, live, by=MINUTE)
    assert ran == [("b", 1)]
    assert "'a' is held up" in caplog.text


@pytest.fixture
def real_time(sim, clock, monkeypatch):
    """The store's own clock as a pump sees it, but moved by hand."""
    monkeypatch.setattr(sim.store, "clock", None)
    monkeypatch.setattr(sim.store, "now", clock)


@pytest.mark.parametrize("store", ["sqlite"], indirect=True)
def test_a_backlog_is_not_missed_even_by_a_pump_that_joins_it(sim, clock, real_time):
    task = sim.task()
    for number in range(250):
        Schedule.create(number, "5s", sim.call(task), missed="skip")
    work = ScheduleWork(sim.store, sim)
    for step in (4_000, 2_000, 1_000, 1_000):
        clock.advance(step)
        work.beat()
        work.tick()
        work = work if step == 4_000 else ScheduleWork(sim.store, sim)
    assert [status.last_at for status in Schedule.list()] == [to_datetime(sim.began + 5_000)] * 250


@pytest.mark.parametrize("store", ["sqlite"], indirect=True)
def test_a_busy_pump_does_not_ask_the_store_at_every_turn(sim, real_time, monkeypatch):
    monkeypatch.setattr("later_plugins.schedule.periodic._LOOK_EVERY", 600)
    every("1h", sim.call(sim.task()))
    work = ScheduleWork(sim.store, sim)
    work.beat()
    work.tick()
    monkeypatch.setattr(sim.store, "step", None)
    assert 0 < work.tick() <= 600_001


@on_real_stores
def test_only_one_worker_sends_a_run_and_another_takes_over_if_it_dies_meanwhile(worker, clock, ran):
    first, second = (worker(lambda call: every("10m", call(), name="job")) for _ in range(2))
    sent = []

    class Died(BaseException):
        pass

    def watch(one, meanwhile):
        def serialize(call, job_id):
            sent.append(one)
            meanwhile()
            return Sim.serialize(one, call, job_id)

        one.serialize = serialize

    def die():
        raise Died

    watch(first, second.drain)
    watch(second, lambda: None)
    hop(clock, first, second, times=60)
    assert (sent, minutes(ran)) == ([first], [10])

    watch(first, die)
    with pytest.raises(Died):
        hop(clock, first, second, times=60)
    hop(clock, second, times=4)
    assert (sent, minutes(ran)) == ([first, first, second], [10, 20])
