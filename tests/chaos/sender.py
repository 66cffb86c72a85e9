"""Sends the mixed load until told to stop, noting each thing once it is accepted: ``python -m ... SEED``."""

import os
import random
import sys
import time
import traceback
from contextlib import suppress

import kombu.exceptions
import redis
import rq

from later_plugins import StoreUnavailable
from tests.chaos import app
from tests.workers.app import FOLDER, HOST, later, note

MEMBERS = 4


def limited(dice):
    if dice.random() < 0.25:
        return later.call(app.slow).set(**({} if HOST == "celery" else {"retries": 2}))
    return later.call(app.metered, dice.choice("aabc"))


def burst(dice, _):
    """Keeps the rooms full, without a backlog that would take long to drain."""
    for _ in range(8 if app.everyone.status().waiting + app.slots.status().waiting < 8 else 0):
        note("job", later.defer(limited(dice)).id)


def deferred(dice, _):
    note("job", later.defer(limited(dice), delay=dice.uniform(0.1, 1)).id)


def native(*_):
    """The host's own call, which leaves no record until a worker receives the job."""
    with suppress(redis.RedisError, kombu.exceptions.OperationalError):
        if HOST == "celery":
            app.metered.delay("a")
        elif HOST == "rq":
            with redis.Redis.from_url(os.environ["RIG_BROKER"]) as connection:
                rq.Queue(connection=connection).enqueue(app.metered, "a")


def batch(dice, name):
    note("opening", name)
    with later.Batch(name, on_complete=later.call(app.callback)) as members:
        for call in [limited(dice), *(later.call(dice.choice([app.plain, app.failing])) for _ in range(MEMBERS - 1))]:
            note("job", members.add(call))
            time.sleep(0.03)
    note("batch", name, total=MEMBERS)


def events(_, name):
    for number in range(2):
        app.orders.publish("order.placed", f"{name}.{number}")
        note("event", f"{name}.{number}")


def run(*_):
    note("run", app.diamond.start().id)


def main(seed):
    dice, turn = random.Random(seed), 0
    while not (FOLDER / "enough").exists():
        for send in dice.sample([burst, deferred, native, batch, events, run], 6):
            turn += 1
            try:
                send(dice, f"{seed}.{turn}")
            except StoreUnavailable:
                note("refused", send.__name__)
            except Exception:
                note("crash", traceback.format_exc())
            time.sleep(0.2)
        note("round", seed)


if __name__ == "__main__":
    main(sys.argv[1])
