"""``tox -e chaos``. Its name keeps it out of the default tests."""

import os

import pytest

from .trial import SETUPS, assert_survives

SEEDS = os.environ.get("CHAOS_SEEDS", "1 2 3").replace(",", " ").split()
SECONDS = float(os.environ.get("CHAOS_SECONDS", "120"))


@pytest.mark.timeout(300 + 3 * SECONDS)
@pytest.mark.parametrize("setup", SETUPS)
@pytest.mark.parametrize("seed", SEEDS)
def test_the_guarantees_hold_through_a_long_storm(request, monkeypatch, setup, seed):
    monkeypatch.setenv("CHAOS_RUSH", "300")
    assert_survives(request, setup, seed, SECONDS)
