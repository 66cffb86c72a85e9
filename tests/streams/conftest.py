import pytest

from later_plugins import Stream
from later_plugins.core import settings
from later_plugins.streams import subscriptions
from later_plugins.streams.event import in_hand


@pytest.fixture(autouse=True)
def undeclared(monkeypatch):
    monkeypatch.setattr(subscriptions, "declared", {})
    in_hand.set(None)


@pytest.fixture
def orders(store, clock):
    """An empty stream on each kind of store, with no pump."""
    settings.configure(store=store)
    return Stream("orders")
