import pytest

from .trial import assert_survives


@pytest.mark.parametrize("store", ["redis", "sqlite"])
def test_the_guarantees_hold_through_every_fault(request, store):
    assert_survives(request, f"local-{store}-{store}", seed=1)
