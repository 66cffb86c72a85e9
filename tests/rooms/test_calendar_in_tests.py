"""Calendar quotas under the ``later`` fixture."""

from datetime import datetime

import pytest
from celery import Celery

import later_plugins
from later_plugins import WaitingRoom, defer

app = Celery("calendar", broker="memory://localhost/", set_as_current=False)
room = WaitingRoom("each-day", times=1, resets="daily at 00:00", timezone="America/Los_Angeles")


@room
def ask(): ...


task = app.task(ask)


@pytest.mark.parametrize("host", ["celery", "rq", "plain"])
@pytest.mark.parametrize(
    ("start", "midnight"),
    [("2031-03-09 00:10-08:00", "2031-03-10 00:00-07:00"), ("2031-11-02 00:10-07:00", "2031-11-03 00:00-08:00")],
    ids=["23 hours", "25 hours"],
)
def test_the_quota_resets_on_the_virtual_clock(later, host, start, midnight):
    send = {
        "celery": task.delay,
        "rq": lambda: later.rq_queue.enqueue(ask),
        "plain": lambda: defer(later_plugins.call(ask)),
    }[host]
    later.travel_to(datetime.fromisoformat(start))
    for _ in range(5):
        send()
    later.drain()
    assert room.status().held_until == datetime.fromisoformat(midnight)
    later.advance("74h")
    assert len(later.runs) == 4
