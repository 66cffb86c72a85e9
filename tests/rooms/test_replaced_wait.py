"""A debounced job that is stuck in a room shows as stuck, however often it is replaced."""

from datetime import timedelta

from later_plugins import WaitingRoom, defer


def test_a_replacement_keeps_the_rooms_oldest_wait(sim):
    room = WaitingRoom("stuck", rate="1/m")
    task = sim.task(room)
    room.pause()
    for change in range(4):
        defer(sim.call(task, change), key="k", delay=5)
        sim.advance(20)
    assert room.status().oldest_wait == timedelta(seconds=75)
