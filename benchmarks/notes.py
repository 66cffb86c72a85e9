"""How a benchmark's tasks tell its fleet what they did."""

import os
import time

from celery import signals

_notes = os.open(os.environ["BENCH_NOTES"], os.O_WRONLY | os.O_APPEND | os.O_CREAT)


def note(kind: str, number: int) -> None:
    os.write(_notes, f"{kind} {number} {time.time()}\n".encode())


def wait_for_notes(kind: str, count: int) -> None:
    """It reads each note once, so as to take little CPU from the workers."""
    give_up = time.monotonic() + 600
    with open(os.environ["BENCH_NOTES"]) as notes:
        while (count := count - sum(line.startswith(f"{kind} ") for line in notes)) > 0:
            if time.monotonic() > give_up:
                raise TimeoutError(f"{count:,} notes of {kind!r} never came")
            time.sleep(0.02)


@signals.worker_ready.connect
def _ready(**_: object) -> None:
    note("ready", 0)
