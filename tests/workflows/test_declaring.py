import json

import pytest

from later_plugins import ConfigurationError, RunNotFound, SerializationError, Workflow, WorkflowRun, call
from later_plugins.workflows.workflow import MAX_LINKS, MAX_STEPS
from tests.support.leaks import contents

JOB = call(json.dumps, 1)


@pytest.mark.parametrize(
    ("steps", "message"),
    [
        ({"free": "", "a": "c", "b": "a", "c": "b"}, "has a cycle: 'a' -> 'b' -> 'c' -> 'a'"),
        ({"free": "", "a": "a"}, "has a cycle: 'a' -> 'a'"),
        ({"build": "", "ship": "biuld"}, "'ship' comes after 'biuld', .* did you mean 'build'"),
        ({"a": "", "b": "", "c": "a,b"}, "give several as a list"),
        ({}, "has no steps"),
    ],
)
def test_a_bad_graph_is_refused_by_name_and_nothing_is_stored(sim, flows, steps, message):
    before = contents(sim.store)
    with pytest.raises(ConfigurationError, match=message):
        flows.of(**steps).start()
    assert (contents(sim.store), sim.queue) == (before, [])


def test_inputs_that_are_not_json_or_arguments_too_large_store_nothing(sim, flows):
    before = contents(sim.store)
    with pytest.raises(SerializationError, match=r"inputs\['tags'\] is of type set"):
        flows.diamond().start({"tags": {1}})
    heavy = Workflow("heavy")
    for name in "ab":
        heavy.step(name, flows.call("x" * 9_000_000))
    with pytest.raises(SerializationError, match="at the step 'b'"):
        heavy.start()
    assert contents(sim.store) == before


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        (" a ", {}, "already has a step named 'a'"),
        (" ", {}, "name is empty"),
        ("b", {"after": [None]}, "must be text"),
        ("b", {"delay": "soon"}, "delay='soon'"),
        ("b", {"deadline": 0}, "deadline=0"),
        ("b", {"wait_for": "release.*"}, "without a wildcard"),
    ],
)
def test_a_bad_step_is_refused_where_it_is_declared(name, options, message):
    workflow = Workflow("flow")
    workflow.step("a", JOB)
    with pytest.raises(ConfigurationError, match=message):
        workflow.step(name, JOB, **options)


def test_a_graph_past_the_limits_is_refused():
    wide, dense = Workflow("wide"), Workflow("dense")
    for number in range(MAX_STEPS):
        wide.step(number, JOB)
    with pytest.raises(ConfigurationError, match="past 1,000 steps"):
        wide.step("more", JOB)
    dense.step("join", JOB, after=range(MAX_LINKS))
    with pytest.raises(ConfigurationError, match="20,000 links"):
        dense.step("more", JOB, after="join")


def test_steps_may_come_in_any_order_with_names_as_people_type_them(sim, flows):
    workflow = Workflow("flow")
    workflow.step("last", flows.call("last"), after=[" 7", 7, "é: {x} %s "])
    first = workflow.step(7, flows.call("seven"))
    workflow.step("é: {x} %s", flows.call("odd"), after=first)
    run = workflow.start()
    sim.drain()
    assert WorkflowRun(f" {run.id.upper()}\n").results() == {"7": "seven", "é: {x} %s": "odd", "last": "last"}
    assert flows.seen["last"].results[7] == "seven"


def test_a_run_keeps_the_graph_that_it_started_with(sim, flows):
    workflow = flows.of(a="", b="a")
    old = workflow.start()
    workflow.step("c", flows.call("c"), after="b")
    new = workflow.start()
    sim.drain()
    assert (list(old.results()), list(new.results())) == (["a", "b"], ["a", "b", "c"])


@pytest.mark.parametrize("method", ["status", "results", "errors", "wait", "retry", "cancel"])
def test_an_unknown_run_is_named(sim, method):
    with pytest.raises(RunNotFound, match="'nope'"):
        getattr(WorkflowRun("nope"), method)()
