"""What Flask-RQ decides when a job is sent."""

import flask
import flask_rq
import pytest
import rq

from later_rq import ConfigurationError, call, defer
from later_rq.host import process

extension = flask_rq.RQ()
runs = []


@pytest.fixture(autouse=True)
def fresh(monkeypatch):
    monkeypatch.setattr(process, "configured", {})
    runs.clear()


@extension.job(queue="mail")
def flasked(*args):
    runs.append(rq.get_current_job())


def flask_app(url):
    app = flask.Flask("shop")
    app.config.update(RQ_QUEUES=["default", "mail"], RQ_CONNECTION=url)
    extension.init_app(app)
    return app


def test_flask_rqs_decorator_gives_the_queue_even_to_a_call_made_before_the_app(send):
    extension._queues.clear()
    early, _app = call(flasked), flask_app("redis://localhost:1")
    send(early)
    assert [(run.origin, run.func_name) for run in runs] == [("mail", f"{__name__}.flasked")]


def test_flask_rqs_connection_is_the_current_apps():
    extension._queues.clear()
    for port, app in {port: flask_app(f"redis://localhost:{port}") for port in (1, 2)}.items():
        with app.app_context():
            assert call(flasked).host.connection.get_connection_kwargs()["port"] == port
    _both = [flask_app(f"redis://localhost:{port}") for port in (1, 2)]
    with pytest.raises(ConfigurationError, match="none is current"):
        defer(call(flasked))
