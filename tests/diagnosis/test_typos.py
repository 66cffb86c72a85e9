import pytest

from later_plugins import WaitingRoom, defer
from tests.cli.running import as_json, command

pytestmark = pytest.mark.parametrize("store", ["redis", "sqlite"], indirect=True)


@pytest.mark.parametrize(
    ("option", "typed", "meant"),
    [
        ("--key", "Acme ", "acme"),
        ("--room", "crn", "crm"),
        ("--task", "synk", "sync"),
        ("--queue", "defualt", "default"),
    ],
)
def test_a_mistyped_filter_gets_a_suggestion(sim, option, typed, meant):
    job = defer(sim.call(sim.task(WaitingRoom("crm", times=1, period=60, key="key"), name="shop.sync"), 1, "acme"))
    for action in (["jobs"], ["dead"], ["retry", "--yes"], ["cancel", "--yes"]):
        assert f"did you mean {meant!r}?" in command(*action, option, typed)
    assert job.status() == "waiting"
    assert "Warning" not in command("dead", option, meant)


@pytest.mark.parametrize(("key", "label"), [(None, "(none)"), ("", "(empty)"), (["acme", "eu"], "acme/eu")])
def test_a_key_can_be_typed_as_it_is_listed(sim, key, label):
    task = sim.task(WaitingRoom("crm", times=1, period=60, key="key"))
    job, other = (defer(sim.call(task, 1, each)) for each in (key, "acme"))
    assert label in command("rooms", "keys", "crm")
    assert [found["id"] for found in as_json("jobs", "--key", label)] == [job.id]
    command("cancel", "--room", "crm", "--key", label, "--yes")
    assert (job.status(), other.status()) == ("cancelled", "waiting")


def test_a_key_that_reads_like_a_label_is_taken_as_typed(sim):
    task = sim.task(WaitingRoom("crm", times=1, period=60, key="key"))
    _, text = (defer(sim.call(task, 1, each)) for each in (["acme", "eu"], "acme/eu"))
    assert [found["id"] for found in as_json("jobs", "--key", "acme/eu")] == [text.id]


def test_cancel_says_so_if_it_cannot_reach_the_broker(sim):
    assert "No waiting room is known" in command("cancel", "--key", "acme", "--yes")
