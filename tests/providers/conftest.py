import pytest

from examples.quotas.mocks import Mock
from later_plugins.rooms import headers

OK = (200, {}, {})


class Scripted(Mock):
    """Gives ``answers`` in turn, and then an empty success."""

    def answer(self, path, request):
        return self.answers.pop(0) if self.answers else OK


@pytest.fixture(scope="module")
def server():
    with Scripted() as server:
        yield server


@pytest.fixture
def api(server, monkeypatch):
    monkeypatch.setattr(headers, "_warned", set())
    server.answers = []
    return server
