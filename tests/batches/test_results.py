import asyncio
import json
import math
import threading
from datetime import date

import pytest

from later_plugins import Batch, BatchNotFound, BatchResults, ConfigurationError, configure
from tests.support.leaks import contents
from tests.support.values import LOOKALIKES, TAGGED

DAY = 86_400_000


def batch_of(sim, values, **options):
    """A finished batch whose members returned ``values``."""
    task = sim.task(body=values.__getitem__)
    with Batch(**options) as batch:
        batch.extend((str(number), sim.call(task, number)) for number in range(len(values)))
    sim.drain()
    return BatchResults(batch.id)


def test_json_values_come_back_unchanged(sim):
    values = [None, [], {}, 10**40, 0.1 + 0.2, "é\0\ud800", False, {"a": [[], {"b": None}]}, ""]
    assert list(batch_of(sim, [*values, (1, 2)]).results().values()) == [*values, [1, 2]]


def test_tagged_values_and_json_that_looks_like_them_share_a_page(sim):
    values = [*TAGGED, *LOOKALIKES, [TAGGED, LOOKALIKES]]
    assert list(batch_of(sim, values).results().values()) == values


@pytest.mark.parametrize(
    ("value", "cause"),
    [
        ({"rows": [date.min, {1}]}, "result['rows'][1] is of type set"),
        ([math.nan], "result[0] is nan"),
        ({(1,): 2}, "has the key (1,)"),
        ("x" * 1_048_576, "larger than 1,048,576 bytes"),
    ],
    ids=["set", "nan", "key", "size"],
)
def test_any_other_value_is_that_members_error_and_does_not_rerun_it(sim, value, cause):
    results = batch_of(sim, [value, "fine"])
    assert results.results() == {"1": "fine"}
    [(key, failure)] = results.errors().items()
    assert (key, failure.type, len(sim.starts)) == ("0", "SerializationError", 2)
    assert cause in failure.message


def test_results_are_in_the_order_of_adding_and_can_be_read_midway(sim, tasks):
    with Batch() as batch:
        first = batch.add(sim.call("echo", 1))
        batch.extend({'z"\\\n': sim.call("echo", 2), 7: sim.call("echo", 3)})
    one, two, three = sim.started()
    three.finish(3), two.finish(2)
    assert list(BatchResults(batch.id).results().items()) == [('z"\\\n', 2), ("7", 3)]
    one.finish(1)
    assert list(BatchResults(batch.id).results()) == [first, 'z"\\\n', "7"]


def test_results_each_gives_each_pair_once_over_many_pages_while_members_finish(sim):
    large = "x" * 900_000
    with Batch() as batch:
        batch.extend((number, sim.call(sim.task(name="echo"), number)) for number in range(12))
    running = sim.started()
    for job in running[::2]:
        job.finish(large)
    pairs = BatchResults(batch.id).results_each()
    keys = [next(pairs)[0]]
    for job in running[1::2]:
        job.finish(1)
    assert keys + [key for key, _ in pairs] == ["0", "2", *map(str, range(4, 12))]


def test_on_redis_the_results_are_one_hash_of_json(sim):
    results = batch_of(sim, [[], {"a": 1}], id="import 7")
    if sim.store.kind == "redis":
        stored = sim.store.client.hgetall("{later}:batch:import%207:results")
        assert {int(key): json.loads(value) for key, value in stored.items()} == {0: [], 1: {"a": 1}}
    assert results.results() == {"0": [], "1": {"a": 1}}


@pytest.mark.parametrize(
    ("options", "read", "lasts"),
    [
        ({}, False, 30 * DAY),
        ({}, True, DAY),
        ({"keep": "1h"}, True, 3_600_000),
        ({"keep_unread": "2d"}, False, 2 * DAY),
    ],
)
def test_a_finished_batch_is_kept_from_its_first_read(sim, options, read, lasts):
    results = batch_of(sim, [1], **options)
    if read:
        sim.clock.advance(20 * DAY)
        results.results()
    sim.clock.advance(lasts - 1)
    assert results.errors() == {} if read else results.status().done
    sim.clock.advance(1)
    with pytest.raises(BatchNotFound):
        results.results()


def test_the_times_can_be_configured(sim):
    configure(batch_keep_unread="1m")
    results = batch_of(sim, [1])
    sim.clock.advance(60_000)
    with pytest.raises(BatchNotFound):
        results.status()


def test_reading_midway_does_not_start_the_last_day(sim, tasks):
    with Batch() as batch:
        batch.add(sim.call("echo", 1))
    BatchResults(batch.id).results()
    sim.clock.advance(90 * DAY)
    sim.drain()
    sim.clock.advance(29 * DAY)
    assert list(BatchResults(batch.id).results().values()) == [1]


@pytest.mark.parametrize("method", ["results", "results_each", "errors", "status", "wait", "clear_results"])
def test_a_cleared_batch_is_not_found_and_the_error_names_the_store(sim, method):
    results = batch_of(sim, [1])
    results.clear_results()
    with pytest.raises(BatchNotFound) as raised:
        getattr(results, method)()
    assert sim.store.location in str(raised.value)


def test_a_batch_cleared_midway_stays_gone_and_does_not_count_in_its_successor(sim, tasks):
    for value in ("old", "new"):
        with Batch(id="same") as batch:
            batch.add(sim.call("echo", value), key="k")
        if value == "old":
            BatchResults("same").clear_results()
    sim.drain()
    assert (BatchResults(batch).results(), BatchResults(batch).status().succeeded) == ({"k": "new"}, 1)


def test_an_expired_batch_leaves_nothing(sim, tasks):
    with Batch(**tasks.callbacks) as batch:
        batch.extend((number, sim.call("invert", number)) for number in range(3))
    sim.drain()
    sim.pump.stop()
    sim.clock.advance(31 * DAY)
    sim.tick()
    assert contents(sim.store) == []


def test_wait_returns_the_status_and_shows_counts_rate_and_time_left(sim, tasks, capsys):
    with Batch() as batch:
        batch.extend(sim.call("invert", number) for number in range(3))
    results = BatchResults(batch.id)
    with pytest.raises(TimeoutError):
        results.wait(timeout=0.01)
    threading.Timer(0.05, sim.drain).start()
    assert asyncio.run(results.wait_async(timeout=30, progress=True)).failed == 1
    shown = capsys.readouterr().err
    assert all(part in shown for part in ("3/3", "1 failed", "/s", "left"))


def test_mistakes_are_named(sim, tasks):
    with pytest.raises(ConfigurationError, match="inside `with Batch"):
        Batch().add(sim.call("echo"))
    with pytest.raises(ConfigurationError, match="not the task itself"):
        Batch(on_success=print)
    with pytest.raises(BatchNotFound):
        Batch(id="unknown").cancel()
