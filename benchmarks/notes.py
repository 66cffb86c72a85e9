"""How a benchmark's tasks tell its fleet what they did."""

import os
import time

from celery import signals

_notes = os.open(os.environ["BENCH_NOTES"], os.O_WRONLY | os.O_APPEND | os.O_CREAT)


def note(kind: str, number: int) -> None:
    os.write(_notes, f"{kind} {number} {time.time()}\n".encode())


@signals.worker_ready.connect
def _ready(**_: object) -> None:
    note("ready", 0)
