"""The faults. Each is injected, seen to bite where that can be seen, and healed."""

import os
import random
import signal
import sqlite3
import time
from contextlib import closing, suppress

import psutil

from tests.support.rig import LEASE

HOUR = 3600


def _busy_child(world):
    """Starts a long job, and returns the note of where it runs. Any worker may have been in trouble, so it insists."""
    rig, sent = world.rig, {}
    victim = rig.call("victim").set(**({} if rig.host == "celery" else {"priority": 9}))  # ahead of any backlog

    def running():
        if time.monotonic() - max(sent.values(), default=0) > LEASE:
            sent[rig.later.defer(victim).id] = time.monotonic()
        ended = {note["id"] for note in rig.notes("ended", value="victim")}
        return [note for note in rig.notes("began", value="victim") if note["id"] in sent.keys() - ended]

    return world.wait(running, "a long job to start")[-1]


def kill_worker(world):
    number = int(_busy_child(world)["worker"])
    world.workers[number].kill()
    world.start_worker(number)


def kill_child(world):
    note = _busy_child(world)
    for process in world.workers[int(note["worker"])].tree():
        if process.pid == note["pid"]:
            with suppress(psutil.NoSuchProcess):
                os.kill(process.pid, signal.SIGKILL)


def kill_sender(world):
    """Most often inside a batch's block."""
    before = len(world.rig.notes("opening"))
    world.wait(lambda: len(world.rig.notes("opening")) > before, "the sender to open a batch")
    time.sleep(world.dice.uniform(0, 0.1))
    world.sender.kill()
    world.start_sender()


def freeze_worker(world):
    worker = world.workers[int(_busy_child(world)["worker"])]
    world.rig.freeze(worker)
    world.let_run(LEASE * 1.3)
    worker.resume()


def skew_clock(world):
    world.workers[0].kill()
    world.skews[0] = world.dice.choice([-HOUR, HOUR])
    world.start_worker(0)


def restart_redis(world):
    world.redis.kill()
    world.let_run(world.dice.uniform(0.2, 1))
    world.redis.start()


def drop_connections(world):
    for _ in range(3):
        world.wait(world.proxy.cut, "a connection to cut")
        world.let_run(world.dice.uniform(0.05, 0.3))


def lose_replies(world):
    """Those of our own steps, and now and then of the host's commands."""
    dice, enough = random.Random(world.dice.random()), world.proxy.lost + 25
    world.proxy.lose_replies(lambda request: dice.random() < (0.3 if b"EVAL" in request[:20] else 0.02))
    world.wait(lambda: world.proxy.lost >= enough, "replies to be lost")
    world.proxy.lose_replies(None)


def flush_scripts(world):
    with world.admin() as client:
        for _ in range(3):
            client.script_flush()
            world.let_run(0.1)


def exhaust_memory(world):
    with world.admin() as client:
        client.config_resetstat()
        client.config_set("maxmemory", 1)
        world.wait(lambda: "errorstat_OOM" in client.info("errorstats"), "Redis to refuse a write")
        world.let_run(1)
        client.config_set("maxmemory", 0)


def restart_rabbit(world):
    world.rabbit.kill()
    world.rabbit.start()


def lock_file(world):
    with world.rig.store.step():
        world.let_run(world.dice.uniform(1.2, LEASE * 1.3))


def fill_file(world):
    """Limits the size of the files that our processes write: above their logs, and below the end of SQLite's log."""
    rig = world.rig
    size = max(path.stat().st_size for path in [rig.folder / "notes", *rig.folder.glob("*.log")]) + 2**20

    def complaints():
        return sum(process.log.count("disk I/O error") for process in rig.processes.started)

    def recovered():
        """A pump does not repeat a complaint until it has worked again."""
        logs = [worker.log for worker in world.workers.values()]
        return all(log.rfind("pump is working again") >= log.rfind("pump is held up") for log in logs)

    world.wait(recovered, "the pumps to work")
    with closing(sqlite3.connect(rig.store.path, timeout=60, isolation_level=None)) as reader:
        reader.execute("BEGIN")  # an open snapshot keeps the log from starting over
        reader.execute("SELECT * FROM later_meta").fetchall()
        with rig.store.step() as step:
            step.execute(f"CREATE TABLE ballast AS SELECT randomblob({size})")
        with rig.store.step() as step:
            step.execute("DROP TABLE ballast")
        before = complaints()
        _limit_files(world, size)
        world.wait(lambda: complaints() > before, "a write to fail")
        world.let_run(1.5)
        _limit_files(world, psutil.RLIM_INFINITY)


def _limit_files(world, size):
    done = set()  # a process may fork between being listed and being changed
    while fresh := {member for process in [world.sender, *world.workers.values()] for member in process.tree()} - done:
        for member in fresh:
            with suppress(psutil.NoSuchProcess):
                member.rlimit(psutil.RLIMIT_FSIZE, (size, psutil.RLIM_INFINITY))
        done |= fresh


def faults_of(setup):
    faults = [kill_worker, kill_child, kill_sender, freeze_worker]
    if setup.endswith("redis"):
        faults += [skew_clock, restart_redis, drop_connections, lose_replies, flush_scripts, exhaust_memory]
    else:
        faults += [lock_file, fill_file]
    return [*faults, restart_rabbit] if "rabbit" in setup else faults


def storm(world, faults, seconds=0):
    """Every fault once, in the seed's order, and then more of them until ``seconds`` have passed."""
    end, due = time.monotonic() + seconds, world.dice.sample(faults, len(faults))
    while due or time.monotonic() < end:
        fault = due.pop() if due else world.dice.choice(faults)
        world.faults.append(fault.__name__)
        print(f"{time.strftime('%X')} {fault.__name__}")
        fault(world)
        world.let_run(world.dice.uniform(0, 0.4))
