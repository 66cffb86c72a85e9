"""``later stream``, on both stores."""

import json
import shlex

import pytest
from click.testing import CliRunner

from later_plugins import Stream
from later_plugins.cli.main import main
from later_plugins.core import settings
from later_plugins.storage.current import current_store
from later_plugins.streams.store import stream_store


@pytest.fixture(params=["redis", "sqlite"])
def run(request, tmp_path):
    url = request.getfixturevalue("redis_url") if request.param == "redis" else f"sqlite:///{tmp_path}/later.sqlite3"
    settings.configure(store=url)

    def run(line, code=0, input=None):
        result = CliRunner().invoke(main, ["stream", *shlex.split(line), "--url", url], input, catch_exceptions=False)
        assert result.exit_code == code, result.output
        return result.output

    run("create orders")
    return run


def offsets(output):
    return [json.loads(line)["offset"] for line in output.splitlines() if line.startswith("{")]


def fill(count):
    Stream("orders").publish_many((f"order.{n % 2}", {"n": n}) for n in range(count))


def test_create_stores_a_schema_that_publish_obeys(run, tmp_path):
    (schema := tmp_path / "order.json").write_text('{"required": ["id"]}', "utf-8-sig")
    assert "keeps events for 7d" in run(f"create orders --schema {schema} --retention 7d")
    assert "'id' is a required property" in run("publish orders --type a --data {}", 1)
    assert offsets(run("""publish orders --type a --data '{"id": 1}'""")) == [0]
    assert json.loads(run("publish orders --type a --data -", input='{"id": "é"}'))["data"] == {"id": "é"}
    assert run("list").splitlines()[1].split() == ["orders", "2", "2", "0", "events", "for", "7d", "-"]
    assert json.loads(run("list --json"))[0]["retention"] == 7 * 86_400


def test_history_is_newest_first_and_replay_oldest_first(run):
    fill(600)
    assert [event["offset"] for event in json.loads(run("history orders --all --json"))] == list(range(599, -1, -1))
    assert [line.split()[0] for line in run("history orders -n 2 --type order.0").splitlines()[1:3]] == ["598", "596"]
    assert offsets(run("replay orders --from 595 --to 599 --type order.1")) == [595, 597]


def test_consume_lag_rewind_and_compact_work_on_one_group(run):
    fill(5)
    assert offsets(run("consume orders --group a --limit 2")) == [0, 1]
    assert run("lag orders --group a") == "3\n"
    assert run("lag orders").splitlines()[1].split()[:4] == ["a", "3", "0", "0"]
    assert "offset 1 next" in run("rewind orders --group a --to 1")
    assert "The group a still needs" in run("compact orders --before 3")
    assert "Removed 2 events, and kept 2" in run("compact orders --before 3 --force")
    output = run("consume orders --group a")
    assert (offsets(output), "2 event(s) were removed" in output) == ([3, 4], True)
    run("delete-group orders --group a")
    assert run("lag orders --json") == "[]\n"


def test_dead_events_are_listed_as_text_and_revived(run):
    Stream("orders").publish("a\x1b[2J", "\x9b")
    consumer = Stream("orders").consumer("a", max_deliveries=1)
    consumer.nack(consumer.next(), reason="bad\x1b[0m")
    output = run("dead orders --group a") + run("history orders")
    assert ("bad\\x1b[0m" in output, "\x1b" in output, "\x9b" in output) == (True, False, False)
    assert run("revive orders --group a") == "Revived 1 event.\n"
    assert offsets(run("consume orders --group a")) == [0]


def test_consume_does_not_take_a_subscriptions_events(run):
    fill(1)
    stream_store(current_store()).poll([{"stream": "orders", "group": "search", "setup": {"task": "index"}}])
    assert "index would miss these events" in run("consume orders --group search", 1)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("history order", "there is no stream 'order'; did you mean 'orders'?"),
        ("lag orders --group x", "has no group 'x'"),
        ("rewind orders --group x", "has no group 'x'"),
        ("publish orders --type a --data {id:1}", "--data is not JSON"),
        ("publish orders --type a --data NaN", "which JSON cannot hold"),
        ("publish orders --type a --metadata [1]", "metadata must be a dict"),
        ("create orders --schema nowhere.json", "nowhere.json"),
        pytest.param("publish orders --type a --data " + "[" * 100_000, "--data is n", id="deep"),
    ],
)
def test_a_mistake_is_one_line_and_writes_nothing(run, line, message):
    output = run(line, 1)
    assert (message in output, output.count("\n"), Stream("orders").status().next) == (True, 1, 0)


def test_publish_makes_no_stream_but_the_one_that_emit_uses(run):
    assert "there is no stream 'order'; did you mean 'orders'?" in run("publish order --type a", 1)
    assert "`later stream create` makes one" in run("publish invoices --type a", 1)
    assert offsets(run("publish events --type a")) == [0]
    assert [stream.name for stream in Stream.all()] == ["events", "orders"]
