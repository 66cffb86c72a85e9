import pytest

on_real_stores = pytest.mark.parametrize("store", ["redis", "sqlite"], indirect=True)
"""For a test of many steps. Fakeredis runs the same scripts as Redis, several times as slowly."""
