"""The three examples and ``later dashboard``, each on a real server."""

import asyncio
import re
import socket
import sys

import httpx
import pytest

from later_plugins import Batch, call, configure
from later_plugins.dashboard import Dashboard
from tests.support.waiting import wait_until
from tests.web.serving import ROOT, serve

from .visiting import CHANGES, READS

EVERY_ROUTE = [("GET", route) for route in READS] + [("POST", route) for route in CHANGES]
STAFF = """
import django; django.setup()
from django.core.management import call_command; call_command("migrate", run_syncdb=True, verbosity=0)
from django.contrib.auth.models import User
from django.test import Client
for name in ("ada", "guest"):
    client = Client(); client.force_login(User.objects.create(username=name, is_staff=name == "ada"))
    print(name, client.cookies["sessionid"].value)
"""


@pytest.fixture
def batch(tmp_path):
    """One with a hard name, in the file that every server here is given."""
    configure(store=tmp_path / "later.sqlite3")
    with Batch("a/../é b") as batch:
        batch.add(call("shop.total"))
    return batch


def check(server, url, batch, stranger, who="ada", **login):
    """``stranger`` is the status of a refusal."""
    with httpx.Client(base_url=url, timeout=60, trust_env=False) as client:
        assert {client.request(method, route).status_code for method, route in EVERY_ROUTE} == {stranger}
    with httpx.Client(base_url=url, timeout=60, trust_env=False, follow_redirects=True, **login) as client:
        home, origin = client.get(url), str(client.base_url.join("/")).rstrip("/")
        assert "frame-ancestors 'none'" in home.headers["Content-Security-Policy"]
        links = {*re.findall(r'(?:href|src)="([^"#]+)', home.text)}
        assert len(links) > 10
        assert all(f"{origin}{link}".startswith(f"{url}/") for link in links)
        assert {client.get(origin + link).status_code for link in links} == {200}
        elsewhere = {"Origin": "http://elsewhere.example"}
        assert {client.post(route, headers=elsewhere).status_code for route in CHANGES} == {403}
        done = client.post("/batches/cancel", data={"id": batch.id}, headers={"Origin": origin})
        assert f"Cancelled 1 member of the batch {batch.id}." in done.text
        assert client.get("/batches/download", params={"id": batch.id, "format": "csv"}).text == "key,result\r\n"
    server.wait_for_log(f"dashboard change by {who} from 127.0.0.1, at /batches/cancel")
    assert "Warning" not in server.log


@pytest.mark.parametrize(
    "command",
    ["gunicorn django.core.wsgi:get_wsgi_application()", "uvicorn --factory django.core.asgi:get_asgi_application"],
    ids=["wsgi", "asgi"],
)
def test_django(processes, tmp_path, batch, command, redis_url):
    env = {"PYTHONPATH": ROOT / "examples/django_celery", "DJANGO_SETTINGS_MODULE": "shop.settings"}
    env |= {"LATER_DB": tmp_path / "later.sqlite3", "REDIS_URL": redis_url}
    setup = processes.start([sys.executable, "-c", STAFF], env, tmp_path)
    assert setup.wait() == 0
    sessions = dict(line.split() for line in setup.log.splitlines())
    server, url = serve(processes, command, env, tmp_path)
    check(server, f"{url}/admin/later", batch, 403, cookies={"sessionid": sessions["ada"]})
    assert (
        httpx.get(f"{url}/admin/later/", cookies={"sessionid": sessions["guest"]}, trust_env=False).status_code == 403
    )


@pytest.mark.parametrize(
    ("example", "command"), [("flask_rq", "waitress counter:app"), ("fastapi_sqlite", "uvicorn reminders:app")]
)
def test_flask_and_fastapi(processes, tmp_path, batch, example, command, redis_url):
    env = {"PYTHONPATH": ROOT / "examples" / example, "ADMIN_PASSWORD": "s3cret"}
    env |= {"LATER_DB": tmp_path / "later.sqlite3", "REDIS_URL": redis_url}
    server, url = serve(processes, command, env, tmp_path)
    check(server, f"{url}/later", batch, 401, auth=("ada", "s3cret"))


def test_flasks_session_is_there_for_authorize(batch):
    import flask

    async def authorize(request):
        return flask.session.get("role")

    app = flask.Flask(__name__)
    app.secret_key = "only a test"
    app.register_blueprint(Dashboard(authorize).flask_blueprint, url_prefix="/jobs/jobs")
    client = app.test_client()
    assert client.get("/jobs/jobs/jobs").status_code == 403
    with client.session_transaction() as session:
        session["role"] = "view"
    assert 'href="/jobs/jobs/rooms"' in client.get("/jobs/jobs/jobs").text


def test_an_async_authorize_runs_on_the_servers_loop(batch):
    async def visit():
        loop = asyncio.get_running_loop()

        async def authorize(request):
            return "view" if asyncio.get_running_loop() is loop and request.path == "/rooms" else None

        async with httpx.AsyncClient(transport=httpx.ASGITransport(Dashboard(authorize).asgi)) as client:
            return await client.get("http://localhost/rooms")

    assert asyncio.run(visit()).status_code == 200


def dashboard(processes, tmp_path, *options, **env):
    return processes.start([sys.executable, "-m", "later_plugins.cli", "dashboard", *options], env, tmp_path)


def test_the_command_listens_on_loopback_and_keeps_a_given_token_to_itself(processes, tmp_path, batch):
    server = dashboard(processes, tmp_path, "--port", "0", LATER_DASHBOARD_TOKEN=" s3cret\n")
    url = wait_until(lambda: re.search(r"http://127.0.0.1:(\d+)", server.log), 60)
    assert {each.laddr.ip for each in server.tree()[0].net_connections() if each.status == "LISTEN"} == {"127.0.0.1"}
    check(server, url[0], batch, 401, "the holder of the token", headers={"Authorization": "Bearer s3cret"})
    assert httpx.get(f"{url[0]}/?token=s3cret", trust_env=False, follow_redirects=True).url == f"{url[0]}/"
    assert (server.stop(), "s3cret" in server.log) == (0, False)


def test_the_command_waits_for_a_file_and_makes_none(processes, tmp_path):
    server = dashboard(processes, tmp_path, "--port", "0")
    url = wait_until(lambda: re.search(r"http://\S+", server.log), 60)[0]
    with httpx.Client(trust_env=False, follow_redirects=True, timeout=60) as client:
        assert "No store yet" in client.get(url).text
        assert list(tmp_path.glob("*.sqlite3*")) == []
        configure(store=tmp_path / "later.sqlite3")
        with Batch() as batch:
            batch.add(call("shop.total"))
        assert "Needs attention" in client.get(url).text


def test_the_command_says_when_its_port_is_taken(processes, tmp_path, batch):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        server = dashboard(processes, tmp_path, "--port", taken.getsockname()[1])
        assert server.wait() == 1
    assert server.log.endswith("Address already in use; give another --port\n")
