"""No-op items in calls of 100, with two keys and an open room, beside stock Celery's no-op jobs.

Everything is sent first, so these are the workers' rates, from the first call or job to the last. Each side has two
prefork workers of two on Redis, and stores no results in Celery's backend.
"""

from collections.abc import Callable, Iterator

import later_celery
from later_plugins import Batch

from .fleet import CeleryFleet
from .support import Row, lab

SIZE, MEMBERS, MESSAGES = 100, 20_000, 3_000


def _rate(fleet: CeleryFleet, send: Callable[[], object], kind: str, count: int) -> float:
    """Notes a second."""
    fleet.reset()
    send()
    with fleet.running():
        notes = fleet.notes(kind, count)
    return (count - 1) / (notes[-1][0] - notes[0][0])


def run() -> Iterator[Row]:
    with lab() as place:
        fleet, stock = CeleryFleet(place, "coalesce_app"), CeleryFleet(place, "stock_app", database=1)
        update = fleet.tasks.update

        def in_a_batch() -> None:
            with Batch() as batch:
                batch.extend(later_celery.call(update, number) for number in range(MEMBERS))

        theirs = _rate(stock, lambda: list(map(stock.tasks.plain.delay, range(MESSAGES))), "start", MESSAGES)
        ours = SIZE * _rate(fleet, in_a_batch, "call", MEMBERS // SIZE)
        yield Row("coalesced items, sent in a batch", "/s", ours, "Celery's jobs", theirs)
        ours = SIZE * _rate(fleet, lambda: list(map(update.delay, range(MESSAGES))), "call", MESSAGES // SIZE)
        yield Row("coalesced items, sent by delay()", "/s", ours, "Celery's jobs", theirs)
