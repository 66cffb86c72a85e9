"""What the command prints can be read by someone who knows Celery or RQ, and nothing of this library's insides."""

import re

import click
import pytest

from later_plugins import WaitingRoom, defer
from later_plugins.cli.main import main
from later_plugins.core.broker_words import broker_in_words
from later_plugins.jobs.store import job_store

from .running import as_json, command

INSIDERS = re.compile(
    r"\b(celery|rq|local):\w|\b(gate|gated|parked|lanes?|outbox|hosts?|leases?|slots?|routes?|tickets?|drafts?)\b"
    r"|(?<!later )\bpump\b(?!  | \[)"
)


def paths(group, path=()):
    yield path
    context = click.Context(group)
    for name in group.list_commands(context) if isinstance(group, click.Group) else ():
        yield from paths(group.get_command(context, name), (*path, name))


def test_no_help_text_has_a_private_word():
    texts = {path: command(*path, "--help") for path in paths(main)}
    assert ("rooms", "set-limit") in texts
    assert {path: found[0] for path, text in texts.items() if (found := INSIDERS.search(text))} == {}


@pytest.mark.parametrize("store", ["redis", "sqlite"], indirect=True)
@pytest.mark.parametrize("broker", ["celery:own", "local:own"])
def test_no_report_has_a_private_word_and_json_keeps_the_stored_name(sim, broker):
    job_store(sim.store).submit({"id": "plain", "task": "t", "route": f"{broker}|mail", "payload": ""})
    task = sim.task(WaitingRoom("api", times=1, period=60))
    waiting = [defer(sim.call(task, n).set(queue="mail")) for n in range(2)][-1]
    doctor, inspect = command("doctor", exit_code=1), command("inspect", "plain")
    for text in doctor, inspect, command("inspect", waiting.id), *map(command, ["top", "rooms", "jobs", "history"]):
        assert not INSIDERS.search(text), text
    assert broker_in_words(broker) in doctor
    assert broker_in_words(broker) in inspect
    assert as_json("inspect", "plain")["broker"] == broker


@pytest.mark.parametrize(
    ("stored", "words"),
    [
        ("celery:own", "Celery (its broker is the store)"),
        ("rq:own#shop:", "RQ (its broker is the store, with the key prefix shop:)"),
        ("celery:amqp://mq:5672/shop", "Celery (amqp://mq:5672/shop)"),
        ("celery:owner%7Cbilling", "Celery (owner|billing)"),
        ("local:own", "plain Python"),
        ("local:billing", "plain Python (billing)"),
        ("here", "a caller that waits in its own process"),
    ],
)
def test_a_broker_is_put_in_words(stored, words):
    assert broker_in_words(stored) == words
