"""The example applications, each with a real server and a real worker."""

import sys

import httpx
import pytest

from tests.support.waiting import wait_until

from .serving import ROOT, serve


@pytest.fixture
def launch(processes, tmp_path):
    """Runs an example's commands in an empty folder. Gives the server's process and a client."""
    clients = []

    def launch(example, worker, server, prepare=None, **env):
        env["PYTHONPATH"] = ROOT / "examples" / example
        if prepare:
            assert processes.start([sys.executable, *prepare], env, tmp_path).wait() == 0
        processes.start([sys.executable, "-m", *worker.split()], env, tmp_path)
        process, url = serve(processes, server, env, tmp_path)
        clients.append(httpx.Client(base_url=url, timeout=60, trust_env=False))
        return process, clients[-1]

    yield launch
    for client in clients:
        client.close()


def test_django_with_celery(launch, redis_url):
    migrate = [ROOT / "examples/django_celery/manage.py", "migrate", "--run-syncdb"]
    server = "gunicorn --env=DJANGO_SETTINGS_MODULE=shop.settings django.core.wsgi:get_wsgi_application()"
    _, client = launch("django_celery", "celery -A shop worker -c 1", server, migrate, REDIS_URL=redis_url)
    assert client.post("/orders", data={"email": "nobody"}).status_code == 400
    order = client.post("/orders", data={"email": "ada@example.com"}).json()["order"]
    wait_until(lambda: client.get(f"/orders/{order}").json()["receipt_sent"], 90)
    wait_until(lambda: client.get(f"/orders/{order}").json()["views"])


def test_flask_with_rq(launch, redis_url):
    worker = f"rq.cli worker -w later_rq.Worker --url {redis_url}"
    server, client = launch("flask_rq", worker, "waitress counter:app", REDIS_URL=redis_url)
    path = "/counts/" + client.post("/counts", json=["to be", "or not to be"]).json()["id"]
    wait_until(lambda: client.get(path).json()["done"], 90)
    assert client.get(path).json()["words"] == {"0": 2, "1": 4}
    assert client.get("/counts/unknown").status_code == 404
    server.wait_for_log("analytics: 2 texts submitted")


def test_fastapi_with_sqlite(launch):
    server, client = launch("fastapi_sqlite", "later_plugins.cli run --app reminders -c 1", "uvicorn reminders:app")
    assert client.put("/reminders/tea", params={"delay": "soon"}).status_code == 422
    client.put("/reminders/tea", params={"delay": "1h"})
    assert client.get("/reminders/tea").json()["status"] == "scheduled"
    client.put("/reminders/tea", params={"delay": "100ms"})
    assert wait_until(lambda: client.get("/reminders/tea").json()["message"], 90) == "time for tea"
    server.wait_for_log("analytics: reminder set", count=2)
