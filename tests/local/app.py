"""Jobs that are hard on their worker."""

import asyncio
import multiprocessing
import os
import re
import signal
import subprocess
import sys
import time

from tests.workers.app import *  # noqa: F403
from tests.workers.app import hold, later, note, times_seen


def held(name):
    note("held", name, pid=os.getpid())
    turn = times_seen("held", name)
    hold(f"{name}-{turn}")
    return turn


def die_after_the_next_take():
    from later_plugins.worker.slot import Slot

    Slot.hold = lambda *_: os.kill(os.getpid(), signal.SIGKILL)


def poison():
    note("poison")
    os.kill(os.getpid(), signal.SIGKILL)


def sleep():
    try:
        time.sleep(600)
    except Exception:
        return "swallowed"
    finally:
        note("cleaned up", "sleep")


async def sleep_async():
    try:
        await asyncio.sleep(600)
    finally:
        note("cleaned up", "sleep_async")


def stubborn():
    signal.signal(signal.SIGALRM, signal.SIG_IGN)
    helper = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(600)"])
    note("stubborn", helper.pid)
    re.match("(a*)*b", "a" * 100)


def hog(seconds):
    """Keeps the interpreter from every other thread."""
    import ctypes

    note("hog")
    ctypes.PyDLL(None).sleep(seconds)


def pool():
    with multiprocessing.get_context("fork").Pool(1) as workers:
        workers.apply_async(time.sleep, [600])
        return "ended"


def fork(status):
    if pid := os.fork():
        return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
    if status:
        sys.exit(status)
    return "the copy"


def relay(left):
    note("relay", left)
    if left:
        with later.Batch(on_success=later.call(after_relay, left)) as batch:
            batch.add(later.call("tests.workers.app.limited", left))


def after_relay(_, left):
    relay(left - 1)
