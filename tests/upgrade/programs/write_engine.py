"""Run by the old version: leaves a job in every state, and something of every feature."""

import json
import os
import sys
from dataclasses import asdict

from engine import BEGAN, SECRET_BROKER, Engine, with_broker
from later_plugins.jobs.sending import draft

import later_plugins as lp
from later_plugins.core import hosts
from later_plugins.jobs.leases import leases
from later_plugins.jobs.store import job_store
from later_plugins.storage.opening import open_store
from tests.support.clock import Clock
from tests.support.sim import Sim

store = open_store(os.environ["SHOP_URL"])
store.clock = clock = Clock(BEGAN)
leases.hold = lambda lease: None
lp.configure(store=store)
sim = with_broker(Sim, SECRET_BROKER if sys.argv[1] == "renamed" else "sim")(store, clock)
hosts.prefer(sim)
app, call, jobs = Engine(sim), sim.call, job_store(store)


def defer(task, name, *args, priority=None, **options):
    """Its key and its first argument are both ``name``."""
    return lp.defer(call(task, name, *args).set(priority=priority), key=name, **options)


def late_sender():
    """What a sender adds to a store in which it finds nothing, as after an upgrade."""
    for number in range(3):
        defer("api", f"late-api-{number}")
    defer("plain", "late-deferred", delay="1m")
    with app.wide.enter(cost=40):
        pass


def everything():
    app.declare()
    sim.advance("61m")

    defer("plain", "done")
    defer("fragile", "failed")
    defer("flaky", "tripped")
    defer("journaled", "journaled")
    defer("api", "spent-1")
    defer("api", "spent-2")
    defer("tenants", "spent-a", "a")
    with lp.Batch("batch", on_success=call("plain", "callback")) as batch:
        batch.add(call("plain", "member"), key="good")
        batch.add(call("fragile", "rerun"), key="bad")
    flow = lp.Workflow("flow")
    flow.step("first", call("plain", "step-1"))
    flow.step("second", call("plain", "step-2"), after="first", wait_for="go")
    run = flow.start()
    sim.drain()

    defer("plain", "retried")
    for _ in range(30):
        [held] = sim.started()
        held.retry()
    sim.drain()

    for name, priority in (("parked-1", 0), ("parked-2", 0), ("urgent", 5), ("parked-3", 0)):
        defer("api", name, priority=priority)
        clock.advance(1_000)
    defer("tenants", "parked-a", "a")
    app.tenants.set_limit(times=7, key="b")
    app.tenants.pause("3h", key="c")
    defer("tenants", "paused-c", "c")
    defer("flaky", "behind-breaker")
    defer("plain", "deferred", delay="20m")
    defer("plain", "cancelled", delay="20m").cancel()
    lp.Schedule.create("made", "30m", call("plain", "made"))
    lp.Schedule.create("paused", "30m", call("plain", "paused")).pause()
    orders = lp.Stream("orders")
    for number in range(3):
        orders.publish("order.created", number)
    orders["billing"].ack(orders["billing"].next())

    noticed = sim.send("api", "noticed", id="noticed")
    assert not sim.take()
    defer("slots", "running")
    [running] = sim.started()
    running.inside(app.slots.observe, remaining=1, reset="2h")
    defer("slots", "behind-running")
    defer("slots", "behind-observation")
    defer("plain", "retrying")
    [held] = sim.started()
    held.retry()

    defer("wide", "permitted")
    defer("plain", "published")
    defer("plain", "lost")
    sim.queue.pop()
    defer("plain", "astray").cancel()
    jobs.submit(draft(call("plain", "unpublished"), key="unpublished"))
    jobs.submit(draft(call("plain", "unconfirmed"), key="unconfirmed"), claim=sim.broker)
    lp.JobHandle(noticed).cancel()
    lp.emit("order.paid", "heard")

    notes = {"now": clock.now, "run": run.id, "broker": list(map(asdict, sim.queue))}
    notes["schedules"] = {one.name: one.next_at.isoformat() for one in lp.Schedule.list() if one.name != "paused"}
    lp.Stream("notes").publish("notes", json.loads(json.dumps(notes)))


if sys.argv[1] == "late":
    clock.advance(62 * 60_000)
    late_sender()
else:
    everything()
