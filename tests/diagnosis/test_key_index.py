"""``later db check`` and the index from which a room's keys are listed."""

import pytest

from later_plugins import WaitingRoom, defer
from tests.cli.running import command
from tests.engine.test_damage import spoil, wipe

pytestmark = pytest.mark.parametrize("store", ["redis", "sqlite"], indirect=True)


@pytest.fixture
def room(sim):
    room = WaitingRoom("crm", times=1, period=60, key="key")
    task = sim.task(room)
    room.pause(key="umbrella")
    for number in range(2):
        defer(sim.call(task, number, "acme"))
    sim.drain()
    command("db", "check")
    return room


@pytest.mark.parametrize("keys", ["room-keys:*", "room-held:*"])
def test_keys_that_are_missing_from_it_are_put_back(sim, room, keys):
    before = command("rooms", "keys", "crm"), command("rooms")
    wipe(sim.store, keys, "later_room_keys")
    assert "the key 'crm:umbrella' is missing" in command("db", "check", exit_code=1)
    command("db", "check", "--repair")
    assert (command("rooms", "keys", "crm"), command("rooms")) == before
    command("db", "check")


def test_a_key_that_has_lost_its_record_leaves_it(sim, room):
    spoil(sim.store, "limit", "crm:umbrella")
    assert "the key 'crm:umbrella'" in command("db", "check", exit_code=1)
    command("db", "check", "--repair")
    assert [one.key for one in room.keys(None)] == ["acme"]
    command("db", "check")
