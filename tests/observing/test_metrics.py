"""The collector, the command, and the manual's rules, with the real Prometheus."""

import json
import re
import subprocess
import sys
from pathlib import Path
from urllib.parse import urlencode
from urllib.request import ProxyHandler, build_opener

import pytest
from click.testing import CliRunner
from prometheus_client import CollectorRegistry, generate_latest

from later_plugins import Batch, Stream, WaitingRoom, configure, defer, every
from later_plugins.cli.main import main
from later_plugins.metrics import Collector
from later_plugins.schedule import definition
from tests.support.servers import RedisServer, find_program, free_port
from tests.support.waiting import wait_until

MANUAL = (Path(__file__).parents[2] / "docs" / "metrics.md").read_text()
RULES, KEDA = re.findall(r"^```yaml\n(.*?)^```", MANUAL, flags=re.MULTILINE | re.DOTALL)


def scrape():
    registry = CollectorRegistry()
    registry.register(Collector())
    return generate_latest(registry).decode()


def values(text):
    return {name: float(value) for name, value in re.findall(r"^(later_.*) (\S+)$", text, flags=re.MULTILINE)}


def promtool(*arguments, **options):
    command = [find_program("promtool", "prometheus"), *arguments]
    done = subprocess.run(command, capture_output=True, text=True, check=False, **options)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.fixture
def busy(sim, monkeypatch):
    """Something of every feature, and then half a minute with no pump."""
    monkeypatch.setattr(definition, "declared", {})
    room = WaitingRoom("crm", times=2, period="1h", key="key")
    task = sim.task(room, WaitingRoom("all", times=8, period="1h"), name="sync")
    sim.task(WaitingRoom('a "quiet"\nroom', concurrency=1))
    with Batch() as batch:
        for number in range(3):
            batch.add(sim.call(task, number, "secret-tenant"))
    sim.drain()
    defer(sim.call(sim.task(name="mail"), 0).set(queue="api"))
    every("10s", sim.call("mail", 0), name="report")
    stream = Stream("orders")
    stream.consumer("billing").next()
    stream.publish("paid", {})
    sim.pump.beat()
    sim.pump.tick()
    sim.clock.advance(25_000)


def test_a_scrape_describes_every_feature_and_names_no_key(busy):
    text = scrape()
    found = values(text)
    expected = {
        "later_store_up": 1,
        'later_jobs{queue="default",state="waiting"}': 1,
        'later_jobs{queue="default",state="failed"}': 0,
        'later_queue_demand{queue="default"}': 0,
        'later_queue_demand{queue="api"}': 1,
        'later_queue_workers{queue="default"}': 1,
        'later_queue_workers{queue="api"}': 0,
        'later_jobs_ended_total{state="succeeded",task="sync"}': 2,
        'later_jobs_ended_total{state="failed",task="mail"}': 0,
        'later_job_run_seconds_count{task="sync"}': 2,
        'later_room_waiting{room="crm"}': 1,
        r'later_room_waiting{room="a \"quiet\"\nroom"}': 0,
        'later_room_oldest_wait_seconds{room="crm"}': 25,
        'later_room_use_ratio{room="all"}': 0.25,
        'later_room_held_keys{cause="limit",room="crm"}': 1,
        'later_room_held_keys{cause="breaker",room="crm"}': 0,
        'later_batches{state="running"}': 1,
        "later_batch_members_pending": 1,
        'later_stream_lag{group="billing",stream="orders"}': 1,
        'later_alerts_total{kind="lost"}': 0,
    }
    assert {name: found.get(name) for name in expected} == expected
    assert 15 <= found['later_schedule_lateness_seconds{schedule="report"}'] <= 25
    assert "secret-tenant" not in text
    assert scrape() == text


@pytest.mark.parametrize("store", ["sqlite"], indirect=True)
def test_promtool_finds_no_fault_and_the_manual_names_exactly_these_series(busy):
    promtool("check", "metrics", input=(text := scrape()))
    series = set(re.findall(r"^# TYPE (\S+)", text, flags=re.MULTILINE))
    assert set(re.findall(r"\blater_(?!plugins|celery)\w+", MANUAL)) == series


def test_a_store_that_is_down_gives_one_series_and_one_line_in_the_log(caplog):
    with RedisServer() as server:
        configure(store=server.url())
        collector = Collector()
        assert len(collector.collect()) > 1
        server.kill()
        for _ in range(2):
            assert [each[:3] for family in collector.collect() for each in family.samples] == [
                ("later_store_up", {}, 0)
            ]
        assert caplog.text.count("cannot be read") == 1
        result = CliRunner().invoke(main, ["metrics", "--url", server.url()])
        assert (result.exit_code, values(result.stdout)) == (1, {"later_store_up": 0})


# For each rule: the labels of its alert, and series that are well for an hour and then are not.
FIRING = {
    "LaterStoreDown": ({}, {"later_store_up": "1x59 0x60"}),
    "LaterNoPump": ({}, {"later_pumps": "2x59 0x60"}),
    "LaterQueueHasNoWorker": (
        {"queue": "q"},
        {'later_queue_demand{queue="q"}': "5x120", 'later_queue_workers{queue="q"}': "1x59 0x60"},
    ),
    "LaterRoomIsBehind": ({"room": "r"}, {'later_room_oldest_wait_seconds{room="r"}': "9x59 0+60x60"}),
    "LaterRoomIsStuck": (
        {"room": "r"},
        {'later_room_waiting{room="r"}': "9x120", 'later_room_starts_total{room="r"}': "0+1x59 60x60"},
    ),
    "LaterKeysAreHeld": (
        {"cause": "breaker"},
        {'later_room_held_keys{cause="limit"}': "9x120", 'later_room_held_keys{cause="breaker"}': "0x59 1x60"},
    ),
    "LaterJobsFail": (
        {"task": "t"},
        {
            'later_jobs_ended_total{task="t",state="succeeded"}': "0+100x120",
            'later_jobs_ended_total{task="t",state="failed"}': "0+1x59 60+20x60",
        },
    ),
    "LaterScheduleIsLate": ({}, {"later_schedule_lateness_seconds": "1x59 0+60x60"}),
    "LaterStreamLags": ({}, {"later_stream_lag": "9x59 2000x60"}),
    "LaterEventsAreDead": ({}, {"later_stream_dead_events": "0x59 1x60"}),
}


def test_each_of_the_manuals_rules_is_quiet_and_then_fires(tmp_path):
    assert re.findall(r"alert: (\w+)", RULES) == list(FIRING)
    tests = [
        {
            "input_series": [{"series": name, "values": numbers} for name, numbers in series.items()],
            "alert_rule_test": [
                {"alertname": rule, "eval_time": "55m", "exp_alerts": []},
                {"alertname": rule, "eval_time": "115m", "exp_alerts": [{"exp_labels": labels}]},
            ],
            "interval": "1m",
        }
        for rule, (labels, series) in FIRING.items()
    ]
    (tmp_path / "rules.yml").write_text(RULES)
    (tmp_path / "tests.yml").write_text(json.dumps({"rule_files": ["rules.yml"], "tests": tests}))
    promtool("check", "rules", "rules.yml", cwd=tmp_path)
    promtool("test", "rules", "tests.yml", cwd=tmp_path)


@pytest.mark.parametrize("store", ["sqlite"], indirect=True)
@pytest.mark.filterwarnings("ignore::later_plugins.NoWorkerWarning")
def test_prometheus_scrapes_the_command_and_answers_the_manuals_keda_query(sim, processes, tmp_path):
    sim.store.clock = None
    task = sim.task(WaitingRoom("crm", times=3, period="1h"))
    for number in range(10):
        defer(sim.call(task, number).set(queue="api"))
    command = [sys.executable, "-m", "later_plugins.cli", "metrics", "--db", str(sim.store.path), "--port"]
    exporter = processes.start([*command, "0"])
    exporter.wait_for_log("/metrics")
    target, port = re.search(r"http://(127\.0\.0\.1:(\d+))", exporter.log).groups()
    scraping = {"job_name": "later", "scrape_interval": "1s", "static_configs": [{"targets": [target]}]}
    (tmp_path / "prometheus.yml").write_text(json.dumps({"scrape_configs": [scraping]}))
    address = f"127.0.0.1:{free_port()}"
    options = ["--config.file=prometheus.yml", "--storage.tsdb.path=data", f"--web.listen-address={address}"]
    prometheus = processes.start([find_program("prometheus", "prometheus"), *options], cwd=tmp_path)

    second = processes.start([*command, port])
    assert second.wait() != 0
    assert "Give another --port" in second.log
    prometheus.wait_for_log("Server is ready")

    def answer():
        query = urlencode({"query": re.search(r"query: (.*)", KEDA)[1]})
        with build_opener(ProxyHandler({})).open(f"http://{address}/api/v1/query?{query}") as reply:
            return json.load(reply)["data"]["result"]

    assert [each["value"][1] for each in wait_until(answer, 60)] == ["3"]
    exporter.stop()
    assert exporter.returncode == 0
