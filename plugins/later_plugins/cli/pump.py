"""``later pump``"""

from __future__ import annotations

import logging
import os
import signal
import socket
import time
from contextlib import suppress
from typing import cast

import click

from ..core.broker_words import broker_in_words
from ..core.host_api import Host
from ..rooms.task_rooms import TaskRooms, rooms_of
from ..runtime.pump import Pump
from ..runtime.taking import EVERY_QUEUE
from ..storage.current import current_store
from ..worker.functions import find
from ..worker.host import adapter
from .app_hosts import app_host
from .options import imported_apps, store_options

log = logging.getLogger("later")


@click.command("pump")
@store_options(create=True, needs_app=True)
def command() -> None:
    """Publish an app's jobs as they fall due, without running any.

    Every worker does this too. Run this command where workers scale to zero, so that deferred and recurring jobs,
    and those in waiting rooms, still reach their queues. It stops on SIGTERM or Ctrl-C.
    """
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    log.setLevel(logging.INFO)
    host = app_host(current_store())
    rooms = _rooms(host)
    pump = Pump(host, f"pump@{socket.gethostname()}:{os.getpid()}", lambda: [EVERY_QUEUE], lambda: rooms)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        pump.start()
        log.info("pumping for %s, on %s", ", ".join(imported_apps()), broker_in_words(host.broker))
        while True:
            time.sleep(60)
    pump.stop()
    log.info("stopped")


def _rooms(host: Host) -> list[TaskRooms]:
    """Declared so that the jobs parked in them stay parked while no worker is there."""
    if host.broker.startswith("celery:"):
        from later_celery.host import CeleryHost
        from later_celery.inspection import declared_rooms

        return declared_rooms(cast(CeleryHost, host))
    rooms = []
    for name in sorted(adapter.limited):
        with suppress(AttributeError):  # it is no longer known by that name, so no job can be either
            rooms.append(rooms_of(host, find(name), name))
    return rooms
