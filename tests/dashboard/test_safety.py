"""Each guard, on every route in the table."""

import csv
import io
import itertools
import json
import logging
import pickle
import sys
import time
from urllib.parse import parse_qs

import pytest
from werkzeug.test import Client

from later_plugins import Batch, ConfigurationError, defer
from later_plugins.dashboard import Dashboard
from later_plugins.dashboard.routes import ROUTES
from later_plugins.dashboard.standalone import Standalone

from .visiting import CHANGES, OWN, PREFIX, READS, both_stores, one_store, route_of
from .work import fill, snapshot

EVERY_ROUTE = [("GET", route) for route in READS] + [("POST", route) for route in CHANGES]
BROWSER = {"Sec-Fetch-Mode": "navigate"}
HOSTILE = {
    "markup": "\"'><img src=x onerror=alert(1)></script>{{7*7}}`<i>`",
    "path": "../a/./b?c=1&d=%2F#e+\\",
    "control": "a\r\nSet-Cookie: b\x1b[2J\u202ec",
}


def changes_offered(pages):
    """One form for each route."""
    forms = (form for page in pages.values() for form in page.forms if form["method"] == "post")
    return {route_of(form["action"]): form for form in forms}


@pytest.fixture
def forms(sim, operator):
    fill(sim)
    found = changes_offered(operator.crawl())
    assert sorted(found) == CHANGES
    return list(found.values())


def test_a_route_either_reads_or_changes():
    assert {frozenset(rule.methods) for rule in ROUTES.iter_rules()} == {
        frozenset({"GET", "HEAD"}),
        frozenset({"POST"}),
    }


@pytest.mark.parametrize("authorize", [None, True, "operate"])
def test_mounting_needs_a_function(authorize):
    with pytest.raises(ConfigurationError, match="must be a function of the request"):
        Dashboard(authorize=authorize)


@pytest.mark.parametrize("answer", [None, False, True, 1, "", "admin", "OPERATE", b"operate", ["operate"], object()])
def test_any_other_answer_is_a_refusal(visitor, answer):
    client = visitor(answer).client
    replies = [client.open(PREFIX + route, method=method, headers=OWN) for method, route in EVERY_ROUTE]
    assert {(reply.status_code, reply.mimetype) for reply in replies} == {(403, "text/plain")}


def test_an_error_in_authorize_lets_nobody_in(caplog):
    client = Client(Dashboard(lambda request: request.user.is_staff).wsgi)
    assert {client.open(route, method=method).status_code for method, route in EVERY_ROUTE} == {500}
    assert "AttributeError" in caplog.text


@both_stores
def test_looking_changes_nothing_and_a_viewer_cannot(sim, forms, visitor):
    viewer, before = visitor("view"), snapshot(sim.store)
    assert changes_offered(viewer.crawl()) == {}
    assert {viewer.send(form, times="5").status for form in forms} == {403}
    for method in ("GET", "HEAD", "PUT", "DELETE", "OPTIONS"):
        client = visitor("operate").client
        assert {client.open(form["action"], method=method, headers=OWN).status_code for form in forms} == {405}
    assert snapshot(sim.store) == before


@one_store
def test_a_change_from_elsewhere_is_refused(sim, forms, operator):
    before = snapshot(sim.store)
    for headers in (
        {"Origin": "http://elsewhere.example"},
        {"Origin": "http://localhost:8001"},
        {"Origin": "http://localhost.elsewhere.example"},
        {"Origin": "null"},
        {"Origin": "http://["},
        {"Origin": ""},
        {"Referer": "http://elsewhere.example/localhost"},
        {"Origin": "http://elsewhere.example", "X-Forwarded-Host": "elsewhere.example"},
        {"Sec-Fetch-Site": "cross-site", **OWN},
        {"Sec-Fetch-Site": "same-site"},
    ):
        replies = [operator.client.post(form["action"], data=form["fields"], headers=headers) for form in forms]
        assert {reply.status_code for reply in replies} == {403}, headers
    assert operator.client.post(forms[0]["action"], base_url="https://localhost", headers=OWN).status_code == 403
    assert snapshot(sim.store) == before


@one_store
@pytest.mark.parametrize(
    "headers",
    [{"Origin": "https://localhost"}, {"Origin": "https://ops.example", "Sec-Fetch-Site": "same-origin"}, {}],
    ids=["a TLS proxy", "one that also rewrites Host", "a script"],
)
def test_a_change_from_our_own_pages_gets_through(sim, operator, headers):
    job = defer(sim.call(sim.task()), delay="1h")
    assert operator.client.post(f"{PREFIX}/jobs/cancel?id={job.id}", headers=headers).status_code == 303
    assert job.status() == "cancelled"


@pytest.mark.parametrize(
    ("store", "kind"), [("sqlite", "markup"), ("redis", "path"), ("redis", "control")], indirect=["store"]
)
def test_text_stays_text_on_every_route_and_every_change_is_logged(sim, operator, kind, caplog):
    fill(sim, HOSTILE[kind])
    pages = operator.crawl()
    forms = changes_offered(pages)
    assert (sorted({*map(route_of, pages)}), sorted(forms)) == (READS, CHANGES)
    for route, form in sorted(forms.items()):
        caplog.clear()
        pages[f"{PREFIX}{route}"] = operator.send(form, times="5")
        [line] = [record.getMessage() for record in caplog.records if record.name == "later.dashboard"]
        assert line.startswith(f"dashboard change by ada from an unknown address, at {route}: ")
        assert line.isprintable()
    for link, page in pages.items():
        assert (link, page.status) == (link, 200)
        assert link.startswith(f"{PREFIX}/")
        policy = page.response.headers["Content-Security-Policy"]
        assert "default-src 'none'" in policy
        assert "unsafe" not in policy
        assert page.response.headers["X-Content-Type-Options"] == "nosniff"
        assert page.text.isprintable()
        for tag, attributes in page.elements:
            assert tag not in ("style", "i")
            assert tag not in ("script", "img") or attributes["src"].startswith(f"{PREFIX}/static/")
            assert not [name for name in attributes if name == "style" or name.startswith("on")]


@one_store
def test_nonsense_in_any_field_gets_an_answer(sim, forms, operator, caplog):
    links = [("GET", link, {}) for link in {route_of(link): link for link in operator.crawl()}.values()]
    for method, link, hidden in links + [("POST", form["action"], form["fields"]) for form in forms]:
        path, _, query = link.partition("?")
        fields = parse_qs(query) | hidden
        typed = {"GET": ["from", "search"], "POST": ["duration"] * ("pause" in path)}[method]
        for name, text in itertools.product([*fields, *typed], ("", "\0²", "9" * 2_000)):
            reply = operator.client.open(path, method=method, query_string=fields | {name: text}, data={name: text})
            assert reply.status_code < 500, caplog.text


@one_store
def test_a_download_holds_no_formula(sim, operator):
    cells = ["=1+1", "+1", "-1", "@SUM(A1)", " =1", "\t=1", "\r=1", "a;=1", 'a;"=1']
    good, bad = sim.task(), sim.task(body=lambda value: int(value) // 0)
    with Batch('=a"\r\nb') as batch:
        batch.extend((cell, sim.call(good, cell)) for cell in cells)
        batch.add(sim.call(good, -3), "number")
        batch.add(sim.call(bad, "1"), "=failed")
    sim.drain()

    def download(part, format):
        response = operator.open("/batches/download", id=batch.id, part=part, format=format).response
        assert response.headers["Content-Disposition"] == f'attachment; filename="_a_b-{part}.{format}"'
        return response.text

    _, *rows, number = csv.reader(io.StringIO(download("results", "csv")))
    safe = ["'=1+1", "'+1", "'-1", "'@SUM(A1)", "' =1", "\\t=1", "\\r=1", "a;'=1", "a;'\"=1"]
    assert (rows, number) == ([[cell, cell] for cell in safe], ["number", "-3"])
    assert download("errors", "csv").splitlines()[1].startswith("'=failed,ZeroDivisionError,")
    assert [json.loads(line)["result"] for line in download("results", "jsonl").splitlines()] == [*cells, -3]


@one_store
def test_nothing_is_unpickled_or_imported(sim, operator, monkeypatch):
    fill(sim)
    defer(sim.call("this.s"))
    for name in ("load", "loads", "Unpickler"):
        monkeypatch.setattr(pickle, name, None)
    monkeypatch.delitem(sys.modules, "this", raising=False)
    assert {page.status for page in operator.crawl().values()} == {200}
    assert "this" not in sys.modules


class TestAlone:
    @pytest.fixture
    def client(self):
        return Client(Standalone("s3cret", 8750))

    @pytest.mark.parametrize(
        "given",
        [
            {},
            {"query_string": "token="},
            {"query_string": "token=s3cre%C3%A9"},
            {"headers": {"Authorization": "Bearer s3cret!"}},
            {"headers": {"Cookie": "later_8750=s3cret"}},
        ],
    )
    def test_it_needs_its_token(self, given):
        client = Client(Standalone("s3cret", 8750), use_cookies=False)
        assert {client.open(route, method=method, **given).status_code for method, route in EVERY_ROUTE} == {401}

    @pytest.mark.parametrize("host", ["elsewhere.example", "localhost.elsewhere.example:8750", "127.0.0.1@a", ""])
    def test_it_answers_to_no_other_name(self, client, host):
        given = {"headers": {"Authorization": "Bearer s3cret"}, "environ_overrides": {"HTTP_HOST": host}}
        assert {client.open(route, method=method, **given).status_code for method, route in EVERY_ROUTE} == {403}

    @one_store
    def test_the_token_leaves_the_address(self, sim, client, caplog):
        caplog.set_level(logging.DEBUG)
        for route in READS:
            reply = client.get(f"{route}?state=failed&token=s3cret", headers=BROWSER)
            assert reply.location == f"{route}?state=failed"
            assert "s3cret" not in f"{reply.headers}{reply.text}"
        assert "HttpOnly; Path=/; SameSite=Lax" in reply.headers["Set-Cookie"]
        assert client.get("/").status_code == 200
        assert client.post("/jobs/retry?token=s3cret", headers=OWN).status_code == 303
        assert "the holder of the token" in caplog.text
        assert "s3cret" not in caplog.text

    @one_store
    def test_a_script_with_no_cookies_can_follow_a_redirect_and_go_no_further(self, sim, monkeypatch):
        client, job = Client(Standalone("s3cret", 8750), use_cookies=False), defer(sim.call(sim.task()), delay="1h")
        assert "cancelled" in client.post(f"/jobs/cancel?id={job.id}&token=s3cret", follow_redirects=True).text
        address = client.get("/jobs?task=a+%C3%A9%2F&token=s3cret").location
        reply, ticket = client.get(address), address.rpartition("&")[2]
        assert (reply.status_code, "s3cret" in address, "Set-Cookie" in reply.headers) == (200, False, False)
        assert {client.open(f"{route}?{ticket}", method=method).status_code for method, route in EVERY_ROUTE} == {401}
        change = client.get(f"/jobs/retry?id={job.id}&token=s3cret").location
        assert client.post(change).status_code == 401
        later = time.time() + 11
        monkeypatch.setattr(time, "time", lambda: later)
        assert client.get(address).status_code == 401

    @one_store
    def test_a_script_with_cookies_ends_at_the_plain_address(self, sim, client):
        reply = client.get("/jobs?state=failed&token=s3cret", follow_redirects=True)
        assert (reply.status_code, reply.request.full_path) == (200, "/jobs?state=failed")

    def test_it_sends_nobody_elsewhere(self, client):
        for path in ("//elsewhere.example", "/\\elsewhere.example"):
            reply = client.get("/?token=s3cret", headers=BROWSER, environ_overrides={"PATH_INFO": path})
            assert reply.location in ("/elsewhere.example", "/%5Celsewhere.example")
