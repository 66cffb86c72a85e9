"""What the three real applications share. The old version and this one both import it."""

import os
import time

import later_plugins as lp
from later_plugins.storage.opening import open_store

URL = os.environ["SHOP_URL"]
_YEARS = "9000d"
store = open_store(URL)
lp.configure(store=store, lease="2s", retention=_YEARS, dead_retention=_YEARS)
if os.environ.get("SHOP_IN_THE_PAST"):  # so that whenever a dump is read, all of its times have come
    _back = 1_700_000_000 - float(os.environ.setdefault("SHOP_ZERO", str(time.time())))
    store.clock = lambda: int((time.time() + _back) * 1_000)

room = lp.WaitingRoom("api", times=100, period=1)
closed = lp.WaitingRoom("closed", times=100, period=1)


def note(name):
    with open("ran.log", "a") as log:
        log.write(f"{name}\n")
    return name


def plain(name):
    return note(name)


@room
def limited(name):
    return note(name)


@closed
def parked(name):
    return note(name)


def twice(name):
    if os.environ.get("SHOP_IN_THE_PAST"):
        raise ConnectionError("not yet")
    return note(name)
