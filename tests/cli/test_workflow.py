# ruff: noqa: F811
import json

import pytest
from click.testing import CliRunner

from later_plugins.cli.main import main
from later_plugins.cli.workflow_graph import rails
from tests.workflows.conftest import flows  # noqa: F401


def later(*arguments, code=0):
    result = CliRunner().invoke(main, ["workflow", *arguments], catch_exceptions=False)
    assert result.exit_code == code, result.output
    return result.output


@pytest.fixture
def failed(sim, flows):
    flows.broken = {"b"}
    run = flows.diamond().start()
    sim.drain()
    flows.broken = set()
    sim.clock.advance(1_000)
    return run


def test_list_gives_the_newest_first_and_filters(flows, failed):
    running = flows.diamond().start()
    rows = [line.split()[:4] for line in later("list").splitlines()[1:]]
    assert rows == [[running.id, "flow", "running", "0/4"], [failed.id, "flow", "failed", "2/4"]]
    assert [run["id"] for run in json.loads(later("list", "flow", "--state", "FAILED", "--json"))] == [failed.id]
    assert later("list", "other") == "No runs match.\n"


def test_show_draws_the_graph_with_each_steps_state(failed):
    assert later("show", failed.id[:8]).split("\n\n")[1].splitlines() == [
        "●    a  succeeded",
        "├─●  b  failed     ValueError: b is broken",
        "● │  c  succeeded",
        "●─╯  d  skipped    because of b",
    ]
    shown = json.loads(later("show", failed.id, "--json"))
    assert (shown["state"], shown["steps"]["d"]["after"]) == ("failed", ["b", "c"])
    assert shown["steps"]["b"]["failure"]["type"] == "ValueError"


def test_show_names_the_parents_in_a_graph_too_wide_to_draw(flows):
    assert later("show", flows.fan(20).start().id).splitlines()[-1] == "join  pending  after m0, m1, m2 and 17 more"


def test_show_says_what_a_step_waits_for_and_keeps_names_as_text(flows):
    run = flows.of(**{"[red]\x1b[2J": {"wait_for": "approved", "deadline": "1d"}}).start()
    assert r"[red]\x1b[2J  awaiting  needs approved by 2027-01-" in later("show", run.id)


def test_rails_cross_without_joining_and_free_lanes_are_used_again():
    graph = {"a": [], "b": [], "c": [], "d": ["a", "c"], "e": ["b", "d"], "f": [], "g": ["e"]}
    assert rails(graph) == ["●", "│ ●", "│ │ ●", "●─│─╯", "●─╯", "│ ●", "●"]


def test_the_start_of_an_id_is_text_and_not_a_pattern(failed):
    assert failed.id in later("show", failed.id[:-1])
    for pattern in ("*", "%", "_", "?"):
        assert "there is no workflow run" in later("show", failed.id[:-1] + pattern, code=1)


def test_retry_resumes_a_run(sim, failed):
    assert later("retry", failed.id) == f"Retrying 1 step of {failed.id}.\n"
    sim.drain()
    assert failed.status().state == "succeeded"
    assert "no step of" in later("retry", failed.id, code=1)


def test_cancel_names_what_is_still_running(sim, flows):
    run = flows.diamond().start()
    [job] = sim.started()
    assert later("cancel", run.id) == f"Cancelled {run.id}. Still running: a.\n"
    assert later("retry", run.id) == f"Resumed {run.id}.\n"
    later("cancel", run.id)
    job.finish()
    assert "its state is cancelled" in later("cancel", run.id, code=1)


@pytest.mark.parametrize("action", ["show", "retry", "cancel"])
def test_an_unknown_run_is_one_line(failed, action):
    assert later(action, "nothing", code=1).startswith("Error: there is no workflow run 'nothing'")
