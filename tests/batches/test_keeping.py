"""Nothing of value in a batch goes early, or in silence."""

import pytest

from later_plugins import Batch, BatchNotFound, BatchResults, ConfigurationError

DAY = 86_400_000


def ended(sim, *numbers, **options):
    task = sim.task(body=lambda number: 1 / number)
    with Batch(**options) as batch:
        batch.extend(sim.call(task, number) for number in numbers)
    sim.drain()
    return BatchResults(batch.id)


def test_only_reading_results_starts_the_last_day(sim):
    results = ended(sim, 1)
    assert (results.errors(), results.status().done) == ({}, True)
    sim.clock.advance(29 * DAY - 1)
    assert len(results.results()) == 1
    sim.clock.advance(DAY)
    with pytest.raises(BatchNotFound):
        results.status()


def test_a_batch_with_a_failure_keeps_its_thirty_days(sim):
    results = ended(sim, 0, 1)
    assert len(results.results()) == len(results.errors()) == 1
    sim.clock.advance(30 * DAY - 1)
    assert results.status().failed == 1
    sim.clock.advance(1)
    with pytest.raises(BatchNotFound):
        results.status()


def test_so_does_one_whose_callback_read_the_results_and_failed(sim):
    results = ended(sim, 1, on_complete=sim.call(sim.task(body=lambda bid: BatchResults(bid).results()["absent"])))
    sim.clock.advance(29 * DAY)
    assert results.status().failed_callbacks == ("on_complete",)


@pytest.mark.parametrize("cancelled", [True, False])
def test_a_stopped_batch_is_not_opened_again_until_it_is_cleared(sim, cancelled):
    task = sim.task(body=lambda number: 1 / number)
    with Batch("nightly", max_failures=0) as batch:
        batch.add(sim.call(task, 0))
    batch.cancel() if cancelled else sim.drain()
    with pytest.raises(ConfigurationError, match="cancelled, or stopped by max_failures"), Batch("nightly"):
        pass
    assert BatchResults("nightly").status().done
    BatchResults("nightly").clear_results()
    assert list(ended(sim, 2, id="nightly").results().values()) == [0.5]
