"""Jobs and items whose key no worker has yet been free to work out, and workers that are only a pump."""

import pytest

from later_plugins import WaitingRoom, coalesce, defer
from later_plugins.runtime.pump import Pump
from later_plugins.runtime.taking import EVERY_QUEUE

from .visiting import both_stores, one_store


@both_stores
@pytest.mark.parametrize("gathers", [False, True])
def test_every_link_from_a_job_with_no_key_yet_leads_somewhere(sim, operator, gathers):
    room = WaitingRoom("crm", times=1, period="1h", key=lambda items: items[0])
    job = sim.send(sim.task(*[coalesce()] * gathers, room, body=lambda items: None, name="sync"), "acme")
    sim.park()
    page = operator.open("/jobs/job", id=job)
    assert page.linked("/rooms/room", "room") == ["sync#items" if gathers else "crm"]
    assert "key ?" not in page.text
    assert [link for link, found in operator.crawl().items() if found.status != 200] == []


@one_store
def test_a_pump_alone_is_not_counted_among_a_queues_workers(sim, operator):
    defer(sim.call(sim.task(), 1).set(queue="reports"), delay="1h")
    assert "none" in operator.open("/workers").text.partition("reports")[2]
    Pump(sim, "pump@here:1", lambda: [EVERY_QUEUE], list).beat()
    assert operator.open("/workers").text.partition("reports")[2].split()[1] == "0"
