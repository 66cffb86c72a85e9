"""A start costs the store the same however many keys take turns, counted in its own commands and not in time."""

from contextlib import contextmanager

import pytest

from later_plugins import Batch, WaitingRoom, configure

STARTS = 10


@contextmanager
def counting(store):
    """Redis's commands, or the instructions of SQLite's virtual machine, which a scan of a table would multiply."""
    counts = []
    if store.kind == "redis":
        before = store.client.info("stats")["total_commands_processed"]
        yield counts
        counts.append(store.client.info("stats")["total_commands_processed"] - before)
        return
    with store.step() as step:
        connection = step.execute.__self__
    connection.set_progress_handler(lambda: counts.append(1), 10)
    yield counts
    connection.set_progress_handler(None, 0)


@pytest.mark.parametrize("store", ["redis", "sqlite"], indirect=True)
@pytest.mark.parametrize("shared_rooms", [1, 2])
def test_a_start_among_many_keys_costs_no_more_than_among_few(sim, shared_rooms):
    def cost(keys):
        sim.queues = [queue := f"{keys} keys"]
        shared = [WaitingRoom(f"all {n} {keys}", times=1 + n, period=1 + 2 * n) for n in range(shared_rooms)]
        task = sim.task(WaitingRoom(f"each {keys}", times=9, period=1, key="key"), *shared)
        with Batch() as batch:
            batch.extend(sim.call(task, key, key).set(queue=queue) for _ in range(2) for key in range(keys))
        with counting(sim.store) as counts:
            while len(sim.ran(task)) < STARTS:
                sim.advance(1)
        assert sim.ran(task) == list(range(STARTS))
        return sum(counts)

    configure(lease="1h")
    few = cost(2 * STARTS)
    assert 0 < cost(1_000) < 1.3 * few
