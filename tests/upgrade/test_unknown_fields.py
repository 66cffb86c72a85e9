"""A newer version may add a field to anything that is stored, so that its upgrade can roll."""

import json
import sqlite3
from contextlib import closing

import redis

import later_plugins as lp
from later_celery.envelope import Envelope
from later_celery.record_ref import HEADER, RecordRef
from later_plugins.core.deflating import inflated
from later_plugins.jobs.store import job_store
from later_plugins.worker import templates
from later_rq.record_ref import RecordRef as RQRecordRef
from later_rq.templates import Template
from tests.upgrade.conftest import is_file
from tests.upgrade.dumping import keys_of

NEW = {"from_the_future": "kept"}
COLUMNS = {
    "later_jobs": ("id", "record", "failure"),
    "later_rooms": ("name", "record"),
    "later_limits": ("id", "record"),
    "later_batches": ("id", "record"),
    "later_batch_members": ("rowid", "error"),
    "later_runs": ("id", "record"),
    "later_schedules": ("id", "record"),
    "later_streams": ("name", "record"),
    "later_groups": ("name", "record"),
    "later_run_parts": ("run || name", "value"),
}
PARTS = ("graph", "step:", "failure:")
WHOLE_HASHES = (":rooms", ":limits:records", ":streams", ":groups", ":workers", ":errors")


def by_name(record):
    """A job's record on Redis is a list, whose last item has the fields with no position."""
    return {"task": record[0], "positions": record[:-1], **record[-1]} if isinstance(record, list) else record


def as_stored(record):
    others = {name: value for name, value in record.items() if name not in ("task", "positions")}
    return [*record["positions"], others] if "positions" in record else record


def records(target):
    """Each stored record, by where it is."""
    if not is_file(target):
        return {
            (key, field): by_name(json.loads(text))
            for key, (kind, fields) in keys_of(target).items()
            if kind == "hash"
            for field, text in fields.items()
            if field in ("record", "failure") or field.startswith(PARTS) or key.endswith(WHOLE_HASHES)
        }
    found = {}
    with closing(sqlite3.connect(target)) as connection:
        for table, (key, *columns) in COLUMNS.items():
            name = "name" if table == "later_run_parts" else "'graph'"
            for column in columns:
                for row, part, text in connection.execute(f"SELECT {key}, {name}, {column} FROM {table}"):
                    if text and part.startswith(PARTS):
                        found[table, key, column, row] = json.loads(text)
    return found


def add_fields(target):
    grown = {where: record | NEW for where, record in records(target).items()}
    for record in grown.values():
        for inner in (*record.get("rules", {}).values(), record.get("terms", {})):
            inner.update(NEW)
    if is_file(target):
        with closing(sqlite3.connect(target)) as connection, connection:
            for (table, key, column, row), record in grown.items():
                connection.execute(f"UPDATE {table} SET {column} = ? WHERE {key} = ?", (json.dumps(record), row))
    else:
        with redis.Redis.from_url(target) as client:
            for (key, field), record in grown.items():
                client.hset(key, field, json.dumps(as_stored(record)))
    return grown


def test_every_record_is_read_and_keeps_them_when_it_is_written_again(resume, target):
    app = resume()
    sim, flow = app.sim, lp.Workflow("fails")
    flow.step("step", sim.call("fragile", 1))
    app.broken, failed_run = True, flow.start()
    sim.drain()
    app.broken, before = False, add_fields(target)

    assert failed_run.errors()["step"].message == failed_run.status().steps["step"].failure.message == "broken"
    assert lp.BatchResults("batch").errors()["bad"].message == job_store(sim.store).read(key="failed").failure.message
    assert [worker.name for worker in job_store(sim.store).workers()] == ["sim"]
    assert lp.Batch("batch").retry_failed() == 1
    lp.emit("go", correlation_id=app.notes["run"])
    orders = lp.Stream("orders")
    orders.publish("order.created", 3)
    orders["billing"].ack(orders["billing"].next())
    assert orders.lag("billing") == 2
    lp.Schedule("paused").resume()
    sim.advance("59m")
    app.tenants.pause("4h", key="c")
    assert lp.WorkflowRun(app.notes["run"]).status().state == "succeeded"
    assert lp.BatchResults("batch").status().succeeded == 2

    after = records(target)
    rewritten = {where: after[where] for where in before if after.get(where, before[where]) != before[where]}
    anew = [where for where, record in rewritten.items() if record.get("rerun") or record.get("task") == "fragile"]
    lost = [where for where, record in rewritten.items() if not NEW.items() <= record.items() and where not in anew]
    assert [where for where in lost if "workers" not in where[0]] == []  # a worker writes only its own
    assert all(NEW.items() <= record["terms"].items() for record in rewritten.values() if "terms" in record)
    kinds = {"task", "rules", "room", "keep_unread", "keep", "place", "terms", "largest", "position"}
    assert kinds <= {name for record in rewritten.values() for name in record}


def test_an_event_may_grow():
    event = lp.Event(7, 1, 1, "orders", "order.paid", {"id": 1}, {}, None, None, "shop")
    grown = lp.Event.load(json.dumps([*json.loads(event.dump()), *["new"] * 5]))
    assert (grown, grown.deliveries) == (event, 0)


def test_celerys_record_ref_and_envelope_keep_them():
    ref = RecordRef.read({HEADER: json.dumps({"store": "s", "id": "job", "base": 2} | NEW)}, "job")
    assert ref.ticket(1).attempt == 3
    assert NEW.items() <= json.loads(ref.dumps()).items()
    stored = json.loads(inflated(Envelope(b"[]", "application/json", "utf-8", {"id": "job"}, {}).dumps())) | NEW
    assert json.loads(inflated(Envelope.loads(json.dumps(stored)).dumps())) == stored


def test_rqs_record_ref_and_the_templates_are_read():
    class Job:
        def __init__(self):
            ref = {"store": "s", "id": "job", "attempt": 2, "created_at": "then", "enqueued_at": "now"} | NEW
            self.later_fields = [json.dumps(ref).encode(), None, b"then", b"now", None, None]

    assert RQRecordRef.read(Job()).attempt == 2
    stored = json.loads(Template({"data": b"x"}).dumps()) | NEW
    assert json.loads(Template.loads(json.dumps(stored)).dumps()) == stored
    assert templates.loads(json.dumps({"args": [1]} | NEW)).args == [1]
