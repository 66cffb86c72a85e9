"""A step that is published by the job before it, with no pump."""

import pytest

from later_plugins.jobs.attempts import Completion
from later_plugins.runtime.attempt import commit


@pytest.fixture
def end_first(sim, flows):
    run = flows.of(a="", b="a").start()
    [first] = sim.started()

    def end():
        commit(sim.store, sim, Completion(first.ticket.id, first.token, "succeeded", "1"), claims=True)
        return run

    return end


def test_it_is_published_once_however_often_the_end_is_told(sim, end_first):
    end_first()
    assert [sent.args for sent in sim.queue] == [["b"]]
    run = end_first()
    sim.drain()
    assert (len(sim.published), run.status().state) == (2, "succeeded")


def test_it_is_taken_from_the_store_at_once_if_the_broker_refuses_it(sim, end_first):
    sim.refuses = lambda sent: True
    run = end_first()
    sim.drain()
    assert (sim.ran(), run.status().state) == (["a", "b"], "succeeded")


def test_it_runs_after_a_lease_if_the_process_dies_before_it_publishes(sim, end_first, monkeypatch):
    def die(jobs):
        raise SystemExit

    with monkeypatch.context() as patch:
        patch.setattr(sim, "publish", die)
        with pytest.raises(SystemExit):
            end_first()
    sim.drain()
    assert sim.ran() == ["a"]
    sim.advance(2 * sim.lease / 1_000)
    assert sim.ran() == ["a", "b"]
