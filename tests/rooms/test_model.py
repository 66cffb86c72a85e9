"""Random operations on every store, checked against a plain list of what started when."""

import random
from collections import defaultdict

import pytest

from later_plugins import Batch, JobHandle, RetryAfter, WaitingRoom, configure
from later_plugins.core import hosts
from later_plugins.jobs.leases import leases
from later_plugins.rooms import decorating
from later_plugins.storage.opening import open_store
from tests.support.clock import Clock
from tests.support.leaks import contents
from tests.support.sim import Sim


def random_rooms(dice):
    rooms = []
    for name in "abc":
        options = {"key": "key"} if dice.random() < 0.4 else {}
        if dice.random() < 0.85:
            window = dice.choice(["sliding", "sliding", "fixed", "bucket"])
            options |= {"times": dice.randint(3, 8), "period": dice.choice([1, 4, 10]), "window": window}
            options |= {"burst": dice.randint(3, 6)} if window == "bucket" else {}
            options |= {"cost": "cost"} if dice.random() < 0.5 else {}
        if "times" not in options or dice.random() < 0.3:
            options["concurrency"] = dice.randint(1, 3)
        rooms.append((WaitingRoom(name, **options), options))
    return rooms


class Model:
    """Knows the rules, and nothing of lanes."""

    def __init__(self, rooms):
        self.options = {room.name: options for room, options in rooms}
        self.charges = defaultdict(list)  # by (room, key): [time, cost, job]
        self.running = defaultdict(set)
        self.paused = defaultdict(int)

    def limits(self, job):
        return [(name, job.args[1] if "key" in self.options[name] else None) for name in job.sent.task]

    def start(self, job, now):
        for limit in self.limits(job):
            options = self.options[limit[0]]
            assert now >= max(self.paused[limit], self.paused[limit[0]]), f"{limit} was paused"
            self.running[limit].add(job)
            assert len(self.running[limit]) <= options.get("concurrency", 99), f"{limit} ran too many"
            self.charges[limit].append([now, job.args[2] if "cost" in options else 1, job])
            if "times" in options:
                assert self.used(options, self.charges[limit], now) <= options.get("burst", options["times"]) + 1e-6

    @staticmethod
    def used(options, charges, now):
        period, total, mark = options["period"] * 1000, 0, 0
        if options["window"] == "sliding":
            return sum(cost for time, cost, _ in charges if time > now - period)
        for time, cost, _ in charges:
            if options["window"] == "bucket":
                total, mark = max(total - (time - mark) * options["times"] / period, 0), time
            elif time >= mark + period:
                total, mark = 0, time
            total += cost
        return total

    def settle(self, job, name, cost):
        for limit in self.limits(job):
            for charge in self.charges[limit] if limit[0] == name else ():
                charge[1] = min(cost, charge[1]) if charge[2] is job else charge[1]

    def stop(self, job):
        for limit in self.limits(job):
            self.running[limit].discard(job)


def play(seed, store):
    """Returns every start, as (time, job)."""
    dice, store.clock = random.Random(seed), Clock()
    configure(store=store)
    sim = Sim(store, store.clock)
    hosts.prefer(sim)
    decorating.named_rooms.clear()
    rooms = random_rooms(dice)
    model, by_name = Model(rooms), {room.name: room for room, _ in rooms}
    sim.queues = ["default", "other"]
    tasks = [sim.task(*map(by_name.get, names), name=names) for names in ("a", "b", "c", "ab", "bc", "abc")]
    ids, held, running, done, cancelled = {}, [], [], set(), set()

    def start(job):
        if job.start(late=True):
            model.start(job, sim.clock.now)
            running.append(job)

    def finish(job):
        job.finish()
        model.stop(job)
        done.add(job.args[0])

    def stay_alive():
        for job in held + running:
            job.renew()

    for _ in range(220):
        roll, room = dice.random(), dice.choice(rooms)[0]
        job = running.pop(dice.randrange(len(running))) if running and 0.55 <= roll < 0.8 else None
        if roll < 0.25:
            task, args = dice.choice(tasks), (len(ids), dice.choice("xyz"), dice.randint(1, 3))
            options = {"queue": dice.choice(sim.queues), "priority": dice.choice([0, 0, 1])}
            if dice.random() < 0.7:
                ids[len(ids)] = sim.send(task, *args, **options)
            else:
                with Batch() as batch:
                    ids[len(ids)] = batch.add(sim.call(task, *args).set(**options))
        elif roll < 0.37:
            held += sim.taken()
        elif roll < 0.55:
            for _ in range(min(len(held), 3)):
                start(held.pop(dice.randrange(len(held))))
        elif job and roll < 0.7:
            cost = dice.choice([0, 0.5, 1])
            job.inside(room.settle, cost)
            model.settle(job, room.name, cost)
            finish(job)
        elif job and roll < 0.74:
            job.retry()
            model.stop(job)
        elif job and roll < 0.77:
            job.postpone(RetryAfter(2))
            model.stop(job)
            limits = model.limits(job)
            for limit in [limit for limit in limits if limit[1]] or limits:
                model.paused[limit] = sim.clock.now + 2000
        elif job:
            finish(job)
        elif roll < 0.83 and ids:
            number = dice.choice(list(ids))
            if JobHandle(ids[number]).cancel():
                cancelled.add(number)
        elif roll < 0.845:
            room.pause(3)
            model.paused[room.name] = sim.clock.now + 3000
        elif roll < 0.86 and held:
            held.pop().hand_back()
        else:
            sim.advance(dice.choice([0.001, 0.3, 1, 1, 2.5, 12]), stay_alive)

    def work():
        while held or running or held.extend(sim.taken()) or held:
            finish(running.pop()) if running else start(held.pop(0))

    for _ in range(60):
        sim.advance(10, work)
        if len(done | cancelled) == len(ids):
            break
    assert done | cancelled == set(ids), "a job was lost or starved"
    assert not done & cancelled

    sim.pump.stop()
    sim.clock.advance(40 * 86_400_000)
    sim.tick()
    assert contents(store) == []
    return [(time, sent.args[0]) for time, sent in sim.starts]


@pytest.mark.parametrize("seed", range(12))
def test_no_limit_is_exceeded_and_no_job_is_lost_or_starved(seed, redis_url, tmp_path, monkeypatch):
    monkeypatch.setattr(leases, "hold", lambda lease: None)
    for target in (redis_url, tmp_path / "later.sqlite3"):
        store = open_store(target)
        assert len(play(seed, store)) > 20
        store.close()
