"""Jobs that keep their process's other threads from running, or wait to be told how to end."""

import ctypes
import os

from tests.workers.app import FOLDER, HOST, busy, callback, echo, hold, later, note, task, times_seen

__all__ = ["busy", "callback", "echo"]

if HOST == "celery":
    from later_celery import held_messages

    app = echo.app
    if os.environ.get("HOLD_LITTLE"):
        held_messages._MOST_HELD, held_messages._LONGEST_HOLD = 2, 0.2


@task
def hog(seconds):
    note("hog")
    ctypes.PyDLL(None).sleep(seconds)  # keeps the GIL
    return seconds


@task
@later.WaitingRoom("told", times=100, period=1)
def told_to_wait(name):
    note("told", name)
    if times_seen("told", name) == 1:
        hold(name)
        raise later.RetryAfter(1)
    return name


@task
@later.WaitingRoom("wide", times=10**6, period=1)
def wide(value):
    note("wide", value)


def slow_key(name):
    """Runs between a job's start and its last charge."""
    if os.environ.get("RIG_WORKER") and not (FOLDER / name).exists():
        note("keyed", name)
        hold(name)
    return name


@task
@later.WaitingRoom("keyed", times=100, period=1, key=slow_key)
def keyed(name):
    note("keyed body", name)
    return name
