"""Plays the shop's last three hours on a virtual clock, so that the charts have something to show.

This uses the library's insides, as its test fixture does. An application needs none of it.
"""

import math
import time

import shop

from later_plugins import emit
from later_plugins.rooms.task_rooms import rooms_of
from later_plugins.runtime.pump import Pump
from later_plugins.runtime.runtime import WorkerRuntime
from later_plugins.stats.sampling import sample
from later_plugins.storage.current import current_store
from later_plugins.worker.host import host
from later_plugins.worker.runner import Runner
from later_plugins.worker.templates import loads

MINUTES = 180
QUEUES = ["default", "mail"]


def play():
    store, now = current_store(), int(time.time() * 1_000) - MINUTES * 60_000
    tasks = (shop.sync_contact, shop.send_receipt, shop.capture_payment, shop.resize)
    rooms = [rooms_of(host, task, f"shop.{task.__name__}") for task in tasks]
    pump, runner = Pump(host, "earlier", lambda: QUEUES, lambda: rooms), Runner(WorkerRuntime(host), QUEUES, 1)
    store.clock, shop.work = lambda: now, lambda seconds: None
    for minute in range(MINUTES):
        pump.beat()
        _send(minute)
        rounds = 30 if minute == 60 else 1  # the batch's room allows only two starts at a time
        for _ in range(rounds):
            pump.tick()
            _run_what_can_start(runner)
            now += 60_000 // rounds
        sample(store)
    store.clock = None


def _send(minute):
    for _ in range(round(1.3 + math.sin(minute / 22) + shop.dice.random())):
        shop.take_order()
    if minute == 60:
        shop.resize_all("winter-catalogue", 60)
    if minute == 40:
        emit("books.approved", correlation_id=shop.month_end().start().id, delay="25m")
    if minute == 150:
        shop.month_end("broken").start()
    if minute == 112:
        shop.sync("globex", 130)


def _run_what_can_start(runner):
    done = []
    while (taken := runner.take(done)) or done:
        completion = taken and taken.start and runner.run(taken.job, taken.start, loads(taken.job.payload))
        done = [completion] if completion else []
