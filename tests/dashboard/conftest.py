import pytest
from werkzeug.test import Client

from later_plugins.dashboard import Dashboard
from later_plugins.schedule import definition
from later_plugins.streams import subscriptions

from .visiting import Visitor, mounted


@pytest.fixture(autouse=True)
def no_declarations(monkeypatch):
    for module in (definition, subscriptions):
        monkeypatch.setattr(module, "declared", {})


@pytest.fixture
def visitor():
    """Makes a visitor to whom ``authorize`` gives this answer."""
    return lambda answer: Visitor(Client(mounted(Dashboard(lambda _: answer, who=lambda _: "ada").wsgi)))


@pytest.fixture
def operator(visitor):
    return visitor("operate")
