"""The CPU time of starting Python and declaring a limited task, beside the same program without the library."""

import os
import resource
import subprocess
import sys
from collections.abc import Iterator
from functools import partial
from tempfile import TemporaryDirectory

from .support import Row, in_turns

_CELERY = """
from celery import Celery
app = Celery("shop", broker="redis://")
{names}
@app.task
{room}
def sync(customer): ...
"""
_RQ = """
from rq import Queue
{names}
{room}
def sync(customer): ...
"""
_NAMES = "waiting_room, Batch, BatchResults, call, defer, every"
_ROOM = '@waiting_room("crm", times=10, period="1s", key="customer")'


def _milliseconds(program: str, cache: str) -> float:
    """With bytecode, as an installed package has."""
    variables = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run([sys.executable, "-X", f"pycache_prefix={cache}", "-c", program], check=True, env=variables)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return (after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime) * 1_000


def run() -> Iterator[Row]:
    with TemporaryDirectory() as cache:
        for host, program in (("Celery", _CELERY), ("RQ", _RQ)):
            imports = f"from later_{host.lower()} import"
            programs = [
                program.format(names=f"{imports} {_NAMES}", room=_ROOM),
                program.format(names=f"{imports} waiting_room", room=_ROOM),
                program.format(names="", room=""),
            ]
            six, one, stock = in_turns(11, *(partial(_milliseconds, each, cache) for each in programs))
            yield Row(f"starting with {host} and six of our names", "ms of CPU", six, f"{host} alone", stock)
            yield Row(f"starting with {host} and `waiting_room`", "ms of CPU", one, f"{host} alone", stock)
