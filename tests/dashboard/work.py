"""Some of everything that the dashboard shows."""

from later_plugins import Batch, Schedule, Stream, WaitingRoom, Workflow, defer
from later_plugins.stats.sampling import sample


def fail(value=None):
    raise ValueError(value)


def fill(sim, name="acme"):
    """Everything that can have a name has this one, and so does every argument, result and error."""
    room = WaitingRoom(name, times=1, period="1h", key="value")
    limited, good, bad = sim.task(room, name=f"{name}.limited"), sim.task(name=name), sim.task(body=fail)
    for _ in range(3):
        defer(sim.call(limited, name))
    room.set_limit(period="2h", key=name)
    defer(sim.call(good, name).set(queue=name, tags=[name]), key=name)
    with Batch(name) as batch:
        batch.add(sim.call(good, name), name)
        batch.add(sim.call(bad, name), f"{name}!")
        batch.add(sim.call(limited, name))
    flow = Workflow(name)
    flow.step(name, sim.call(bad, name))
    flow.step("next", sim.call(good), after=name)
    flow.step("apart", sim.call(good), delay="1d")
    flow.start()
    Schedule.create(name, "1d", sim.call(good, name))
    Schedule.create("paused", "1d", sim.call(good)).pause()
    stream = Stream(name)
    stream.publish("order.placed", {name: name})
    consumer = stream.consumer(name, max_deliveries=1)
    consumer.nack(consumer.next(), reason=name)
    sim.drain()
    room.pause(key=name)
    sample(sim.store)
    return room


def snapshot(store):
    """All that the store holds."""
    if store.kind == "redis":
        client = store.client
        # The dump of a hash has no fixed order.
        return {
            key: (client.hgetall if client.type(key) == b"hash" else client.dump)(key) for key in client.scan_iter()
        }
    with store.step(write=False) as step:
        tables = step.column("SELECT name FROM sqlite_master WHERE type = 'table'")
        return {table: step.execute(f"SELECT * FROM {table}").fetchall() for table in tables}
