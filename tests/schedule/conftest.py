import pytest

from later_plugins.schedule import definition


@pytest.fixture(autouse=True)
def no_declarations(monkeypatch):
    monkeypatch.setattr(definition, "declared", {})
