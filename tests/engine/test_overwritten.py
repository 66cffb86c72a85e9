"""A Redis key that something has overwritten with text is repaired as if it had been deleted."""

import pytest
import redis

from later_plugins import Batch, BatchResults, Schedule, WaitingRoom, Workflow, defer, emit
from later_plugins.repair.periodic import RepairWork
from tests.cli.running import as_json, command

pytestmark = pytest.mark.parametrize("store", ["redis"], indirect=True)


def test_the_command_names_and_repairs_any_key(sim):
    limited, plain = sim.task(WaitingRoom("api", times=1, period="1h", key="key")), sim.task()
    with Batch() as batch:
        batch.extend(sim.call(limited, number, "old") for number in range(3))
    workflow = Workflow("flow")
    workflow.step("only", sim.call(limited, 3, "old"))
    workflow.start()
    Schedule.create("hourly", "1h", sim.call(plain))
    defer(sim.call(plain), delay="1d", key="tomorrow")
    emit("made", {})
    sim.advance(1)
    client, prefix = sim.store.client, sim.store.prefix
    keys = [key.decode().removeprefix(prefix) for key in client.keys(prefix + "*") if client.type(key) != b"string"]
    for key in sorted(key for key in keys if key != "meta" and not key.startswith("job:")):
        client.set(prefix + key, "text")
        assert "has been overwritten" in as_json("db", "check", exit_code=1)[-1]["message"], key
        assert "repaired" in command("db", "check", "--repair")
        with Batch() as batch:
            batch.extend([sim.call(limited, key, key), sim.call(plain, key)])
        sim.advance(1)
        assert BatchResults(batch.id).status().succeeded == 2, key


def test_a_pump_repairs_one_that_a_step_has_met(sim):
    task = sim.task(WaitingRoom("api", times=9, period="1h"))
    sim.store.client.set(sim.store.prefix + "jobs:timers", "text")
    with pytest.raises(redis.ResponseError, match="WRONGTYPE"):
        defer(sim.call(task, "refused"), delay=1)
    work = RepairWork(sim.store, sim.pump.host)
    work.beat()
    while work.tick() is not None:
        pass
    defer(sim.call(task, "accepted"), delay=1)
    sim.advance(2)
    assert "accepted" in sim.ran()
