import pytest

from later_plugins import WaitingRoom, defer
from tests.cli.running import command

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


def test_cancel_says_so_if_it_cannot_reach_the_broker(sim):
    assert "No waiting room is known" in command("cancel", "--key", "acme", "--yes")
