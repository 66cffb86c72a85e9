"""Each middleware under real servers."""

import json
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from uuid import uuid4

import httpx
import pytest

from tests.support.processes import Processes
from tests.support.waiting import wait_until

from .serving import serve

SITES = {
    "flask-gunicorn-preload": "gunicorn --preload tests.web.sites.flask_site:app",
    "flask-gunicorn-threads": "gunicorn --threads=4 tests.web.sites.flask_site:app",
    "flask-gunicorn-gevent": "gunicorn -k gevent tests.web.sites.flask_site:app",
    "flask-waitress": "waitress tests.web.sites.flask_site:app",
    "fastapi-uvicorn": "uvicorn tests.web.sites.fastapi_site:app",
    "fastapi-uvicorn-no-lifespan": "uvicorn --lifespan=off tests.web.sites.fastapi_site:app",
    "django-gunicorn": "gunicorn --threads=4 tests.web.sites.django_site:wsgi",
    "django-uvicorn": "uvicorn tests.web.sites.django_site:asgi",
}
DOWNLOAD = bytes(range(256)) * 32_768


class Site:
    def __init__(self, kind, processes, folder):
        self.kind, self.folder = kind, folder
        (folder / "download").write_bytes(DOWNLOAD)
        self.process, url = serve(processes, SITES[kind], {"WEB_FOLDER": folder})
        self.client = httpx.Client(base_url=url, timeout=60, trust_env=False)

    def get(self, path="/", **query):
        return self.client.get(path, params=query)

    def open(self, gate):
        (self.folder / gate).touch()

    def ran(self, name):
        return (self.folder / name).exists()

    def mark(self, name):
        wait_until(lambda: self.ran(name), what=f"the callback {name}")
        return json.loads((self.folder / name).read_text())

    def settle(self):
        """Whatever was handed to the pool before has started by the time this has run."""
        self.get(name=(name := uuid4().hex))
        self.mark(name)


@pytest.fixture(scope="module", params=SITES)
def site(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    with Processes(folder) as processes:
        site = Site(request.param, processes, folder)
        with site.client:
            yield site


@pytest.fixture
def name():
    return uuid4().hex


@pytest.mark.parametrize("style", [{}, {"coroutine": 1}], ids=["function", "coroutine"])
def test_a_slow_callback_delays_neither_its_response_nor_the_next(site, name, style):
    reply = site.get(name=name, gate=f"{name}.gate", **style)
    assert "django" in site.kind or int(reply.headers["Content-Length"]) == len(reply.content)
    assert site.get().is_success
    assert not site.ran(name)
    site.open(f"{name}.gate")
    assert site.mark(name)["visitor"] == name
    assert style or site.mark(name)["thread"] != reply.json()["thread"]
    assert (reply.headers.get("Connection") == "close") == ("preload" in site.kind)  # a sync worker always closes


def test_an_inline_callback_follows_the_reply_in_the_same_thread(site, name):
    reply = site.get(name=name, gate=f"{name}.gate", inline=1)
    assert not site.ran(name)
    site.open(f"{name}.gate")
    assert site.mark(name)["loop"] is None
    assert "fastapi" in site.kind or site.mark(name)["thread"] == reply.json()["thread"]
    assert (reply.headers.get("Connection") == "close") == (site.kind not in ("flask-waitress", "django-gunicorn"))


@pytest.mark.parametrize("how", [{}, {"inline": 1}], ids=["pool", "inline"])
def test_a_coroutine_runs_on_the_loop_of_an_asgi_server_and_can_query(site, name, how):
    reply = site.get("/query" if "django" in site.kind else "/", name=name, coroutine=1, **how)
    loop = site.mark(name)["loop"]
    assert loop == reply.json()["loop"] if "uvicorn" in site.kind else loop is not None


def test_a_failure_is_reported_and_stops_no_other_callback(site, name):
    assert site.get(name=name, broken=1).is_success
    assert site.mark(f"{name!r}.reported")["visitor"] == site.mark(name)["visitor"] == name


def test_a_view_that_raises_loses_its_callbacks(site, name):
    reply = site.client.get("/", params={"name": name, "raises": 1}, headers={"Connection": "close"})
    assert reply.status_code == 500
    site.settle()
    assert not site.ran(name)


def test_concurrent_requests_keep_their_own_callbacks(site, name):
    path = "/async" if "django" in site.kind else "/"

    def visit(n):
        query = {"name": f"{name}{n}", "raises": "yes" * (n % 2)}
        return site.client.get(path, params=query, headers={"Connection": "close"}).status_code

    with ThreadPoolExecutor(8) as clients:
        assert list(clients.map(visit, range(16))) == [200, 500] * 8
    assert [site.mark(f"{name}{n}")["visitor"] for n in range(0, 16, 2)] == [f"{name}{n}" for n in range(0, 16, 2)]
    assert not any(site.ran(f"{name}{n}") for n in range(1, 16, 2))


def test_a_stream_is_not_buffered_and_callbacks_wait_for_its_end(site, name):
    with site.client.stream("GET", "/stream", params={"name": name, "resume": f"{name}.resume"}) as reply:
        lines = reply.iter_lines()
        assert next(lines) == "first"
        assert not site.ran(name)
        site.open(f"{name}.resume")
        assert list(lines) == ["second"]
    site.mark(name)
    site.mark(f"{name}.within")


@pytest.mark.parametrize("how", [{}, {"inline": 1}], ids=["pool", "inline"])
def test_a_file_arrives_whole_and_the_server_goes_on(site, name, how):
    reply = site.get("/file", name=name, gate=f"{name}.gate", **how)
    assert (reply.content == DOWNLOAD, reply.headers["Content-Length"]) == (True, str(len(DOWNLOAD)))
    if "preload" not in site.kind:  # its one thread is rightly busy with inline work
        assert httpx.get(site.client.base_url, timeout=60, trust_env=False).is_success
    site.open(f"{name}.gate")
    site.mark(name)


def test_a_graceful_shutdown_finishes_what_is_pending(site, name):
    """It ends the server, so it is the last test here."""
    styles = [{}, {"coroutine": 1}, {"nested": 1}] * 3  # more than there are threads
    for n, style in enumerate(styles):
        site.get(name=f"{name}{n}", gate=f"{name}.gate", **style)
    site.client.close()
    site.process.signal(signal.SIGINT if "waitress" in site.kind else signal.SIGTERM)
    time.sleep(0.7)  # time for a server that would not wait to be gone
    site.open(f"{name}.gate")
    site.process.wait()
    assert [n for n in range(len(styles)) if not site.ran(f"{name}{n}")] == []
