"""A store whose transactions can conflict rolls a step back and runs it again. That must make no difference."""

import copy
import inspect
from contextlib import suppress

import pytest

from later_plugins.jobs.engine import steps
from later_plugins.jobs.replies import Stepped
from later_plugins.jobs.sql.steps import SqliteSteps

from .playing import PLAYS, play

pytestmark = pytest.mark.filterwarnings("ignore::later_plugins.NoWorkerWarning")


class Conflict(Exception):
    pass


def effects(transaction, reply):
    """The reply, the notifications and every row, as the step is about to commit them."""
    tables = transaction.column("SELECT name FROM sqlite_master WHERE type = 'table'")
    rows = {name: transaction.execute(f"SELECT * FROM {name}").fetchall() for name in tables}
    return copy.deepcopy(vars(reply) if isinstance(reply, Stepped) else reply), transaction.topics, rows


@pytest.fixture
def twice(monkeypatch):
    """Has every step rolled back once before it is made, and gives the names of the steps that ran."""
    transact, names = SqliteSteps._in_transaction, set()

    def transact_twice(self, step, *options, **named):
        runs = []

        def run(transaction):
            runs.append(effects(transaction, reply := step(transaction)))
            if len(runs) == 1:
                raise Conflict
            return reply

        with suppress(Conflict):
            transact(self, run, *options, **named)
        reply = transact(self, run, *options, **named)
        assert runs[1] == runs[0], "the second run differs"
        return reply

    def guarding_arguments(method):
        def run(self, *args, **kwargs):
            name = next(filter(inspect.isfunction, args)).__name__
            given = copy.deepcopy((args, kwargs))
            reply = method(self, *args, **kwargs)
            assert (args, kwargs) == given, f"{name} changed its arguments"
            names.add(name)
            return reply

        return run

    monkeypatch.setattr(SqliteSteps, "_in_transaction", transact_twice)
    for name in ("_run", "_run_claiming"):
        monkeypatch.setattr(SqliteSteps, name, guarding_arguments(getattr(SqliteSteps, name)))
    return names


@pytest.mark.parametrize("name", PLAYS)
def test_a_step_that_is_run_again_gives_the_same_reply_and_rows(name, tmp_path, request):
    once = play(name, 0, tmp_path / "once.sqlite3")
    ran = request.getfixturevalue("twice")
    assert len(play(name, 0, tmp_path / "twice.sqlite3", expected=once)) == len(once)
    assert ran >= ({"submit", "arrive", "start", "take", "complete", "poll_turn"} if name == "jobs" else {"beat"})


@pytest.mark.parametrize(("fault", "message"), [("memory", "second run differs"), ("argument", "its arguments")])
def test_a_step_that_cannot_be_run_again_is_caught(twice, tmp_path, monkeypatch, fault, message):
    submit, seen = steps.submit, []

    def faulty(jobs, draft, keep):
        seen.append(draft)
        if fault == "memory":
            jobs.meta.set("submitted", len(seen))
        else:
            draft["seen"] = True
        return submit(jobs, draft, keep)

    monkeypatch.setattr(steps, "submit", faulty)
    with pytest.raises(AssertionError, match=message):
        play("jobs", 0, tmp_path / "later.sqlite3")
