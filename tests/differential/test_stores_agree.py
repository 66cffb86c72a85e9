"""The Python engine is the reference, and the Lua must give the same answer to every step."""

import os
from functools import lru_cache

import pytest

from .mutations import changed_lua, changed_python
from .playing import OPERATIONS, PLAYS, play
from .trace import Disagreement

pytestmark = pytest.mark.filterwarnings("ignore::later_plugins.NoWorkerWarning")

SEEDS = range(int(os.environ.get("DIFFERENTIAL_SEEDS", 3)))

# By feature: the play that must notice, text that stands once in the product, and what takes its place.
IN_LUA = {
    "jobs": ("jobs", "(job.retried or 0) + 1", "(job.retried or 0) + 2"),
    "rooms": ("jobs", "Spent.frees(limit, rule.period, amount)", "Spent.frees(limit, rule.period, amount) + 1"),
    "batches": ("jobs", "batch.failed > batch.max_failures", "batch.failed >= batch.max_failures"),
    "schedules": ("schedules", "'schedule edits', 1)", "'schedule edits', 2)"),
    "streams": ("streams", "span[3] == run.deliveries", "span[3] ~= run.deliveries"),
    "events": ("workflows", ") <= event.due then return", ") > event.due then return"),
    "workflows": ("workflows", "draft.due = step.ready + step.delay", "draft.due = step.ready + step.delay + 1"),
    "journals": ("workflows", "'HSETNX', prefix .. name", "'HSET', prefix .. name"),
}
IN_PYTHON = {
    "batches": ("jobs", "batch.failed > batch.max_failures", "batch.failed >= batch.max_failures"),
    "streams": ("streams", "<= span.deliveries", "< span.deliveries"),
    "workflows": ("workflows", "step.attempt = job.attempt + 1", "step.attempt = job.attempt + 2"),
}


@pytest.fixture(scope="module")
def empty(redis_server, tmp_path_factory):
    """Gives the place of a new store for either side."""
    return lambda side: redis_server.fresh_url() if side == "lua" else tmp_path_factory.mktemp("play") / "later.sqlite3"


@pytest.fixture(scope="module")
def agreed(empty):
    """Gives a play's trace, once both sides have produced it."""

    @lru_cache(maxsize=16)
    def trace(name, seed):
        return play(name, seed, empty("lua"), expected=play(name, seed, empty("python")))

    return trace


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("name", PLAYS)
def test_both_stores_give_the_same_replies_and_show_the_same_state(agreed, name, seed):
    assert len(agreed(name, seed)) > 2 * OPERATIONS


@pytest.mark.parametrize(
    ("side", "feature"), [*(("lua", name) for name in IN_LUA), *(("python", name) for name in IN_PYTHON)]
)
def test_a_small_change_to_one_side_is_caught(agreed, empty, side, feature):
    changed, (name, old, new) = (
        (changed_lua, IN_LUA[feature]) if side == "lua" else (changed_python, IN_PYTHON[feature])
    )

    def is_caught(seed):
        expected = agreed(name, seed)
        with changed(old, new):
            try:
                play(name, seed, empty(side), expected)
            except Disagreement:
                return True
        return False

    # The later seeds allow for a change in what the plays happen to do.
    assert any(map(is_caught, range(8))), f"no play noticed {new!r} in place of {old!r}"


@pytest.mark.parametrize(("side", "changed"), [("lua", changed_lua), ("python", changed_python)])
def test_a_change_that_alters_nothing_is_not_caught_and_one_that_does_not_apply_is_refused(
    agreed, empty, side, changed
):
    name, old, _ = (IN_LUA if side == "lua" else IN_PYTHON)["streams"]
    expected = agreed(name, 0)
    with changed(old, f"{old} + 0"):
        assert len(play(name, 0, empty(side), expected)) == len(expected)
    with pytest.raises(AssertionError, match="no longer applies"), changed("no such text", ""):
        pass
