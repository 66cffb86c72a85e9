import operator

import pytest

from later_plugins import ConfigurationError, Workflow, call
from later_plugins.testing.workflow_matchers import have_finished


def start(divisor):
    workflow = Workflow("sums")
    workflow.step("divide", call(operator.truediv, 6, divisor))
    workflow.step("add", call(operator.add, 1, 2), after="divide")
    return workflow.start()


def test_a_run_matches_once_it_has_ended_as_described(later):
    run = start(3)
    assert run != have_finished()
    later.drain()
    assert run == have_finished()
    assert run.id == have_finished(state=" Succeeded", steps={"add": "succeeded"}, results={"divide": 2})
    assert run != have_finished("failed")
    assert run != have_finished(results={"divide": 3})
    assert run != have_finished(results={"missing": None})


def test_a_mismatch_says_which_step_failed_and_why(later):
    run, matcher = start(0), have_finished(steps={"add": "succeeded"})
    later.drain()
    assert run != matcher
    assert matcher.explain(negated=False) == [
        "expected the run of sums to have succeeded, with steps={'add': 'succeeded'}, found it failed",
        "add: its state is 'skipped', not 'succeeded'",
        "divide: failed (ZeroDivisionError: division by zero)",
    ]


def test_a_state_that_no_run_ends_in_is_refused():
    with pytest.raises(ConfigurationError, match="did you mean 'cancelled'"):
        have_finished("canceled")
