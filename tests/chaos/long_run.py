"""``tox -e chaos``. Its name keeps it out of the default tests."""

import os

import pytest

from .trial import SETUPS, assert_survives, assert_uses_its_quota

SEEDS = os.environ.get("CHAOS_SEEDS", "1 2 3").replace(",", " ").split()
SECONDS = float(os.environ.get("CHAOS_SECONDS", "120"))


@pytest.mark.timeout(300 + 3 * SECONDS)
@pytest.mark.parametrize("setup", SETUPS)
@pytest.mark.parametrize("seed", SEEDS)
def test_the_guarantees_hold_through_a_long_storm(request, setup, seed):
    assert_survives(request, setup, seed, SECONDS)


@pytest.mark.timeout(300 + SECONDS)
@pytest.mark.parametrize("setup", SETUPS)
def test_a_room_uses_its_quota_on_a_fleet_that_is_busy_for_long(request, setup):
    assert_uses_its_quota(request, setup, SECONDS)
