"""The shared application, with hooks that misbehave in every way before one that works."""

import os
import time

from tests.workers import app as shared
from tests.workers.app import costly, die, later, note, task

__all__ = ["costly", "die", "opened"]
app, connections = getattr(shared, "app", None), []


@later.on_alert
def hangs(alert):
    time.sleep(600)


@later.on_alert
def fails(alert):
    raise OSError("the pager is down")


@later.on_alert
def page(alert):
    connections.append(os.getpid())
    note("alert", alert.kind, job=alert.job, room=alert.room)


@task
def opened():
    note("opened", connections)
