"""The dashboard in headless Chromium: mostly the example's, while its workers run."""

import re
import shutil
import sys
import threading
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright
from werkzeug.serving import make_server

from later_plugins import defer, find_jobs
from later_plugins.dashboard import Dashboard
from later_plugins.dashboard.pages import bulk
from tests.support.processes import Processes
from tests.support.waiting import wait_until
from tests.web.serving import ROOT

from .visiting import PREFIX, mounted, one_store, route_of
from .work import fill

FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
SOONER = "{ const real = setTimeout; window.setTimeout = (then, wait) => real(then, Math.min(wait, 500)); }"
expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    with Processes(folder) as processes:
        demo = processes.start([sys.executable, ROOT / "examples/dashboard/demo.py", "--port", "0"], {"TMPDIR": folder})
        demo.wait_for_log("Serving the dashboard", 150)
        yield re.search(r"http://\S+", demo.log)[0]
        assert demo.stop() == 0
        assert "Traceback" not in demo.log


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not installed")
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=chromium, args=FLAGS) as browser:
        yield browser


@pytest.fixture
def page(browser, address):
    """Fails the test on an error in the console, where the policy reports too, or on a request to another host."""
    with browser.new_context() as context:
        page, errors, hosts = context.new_page(), [], set()
        page.on("console", lambda message: errors.append(message.text))
        page.on("pageerror", errors.append)
        page.on("request", lambda request: hosts.add(urlsplit(request.url).netloc))
        page.add_init_script(SOONER)
        page.goto(address)
        yield page
    assert ([error for error in errors if "ERR_INTERNET_DISCONNECTED" not in str(error)], hosts) == (
        [],
        {urlsplit(address).netloc},
    )


@pytest.fixture
def own_page(browser, sim):
    """A page on a dashboard of the test's own store, under a prefix."""
    server = make_server("127.0.0.1", 0, mounted(Dashboard(lambda _: "operate").wsgi), threaded=True)
    threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
    with browser.new_context(base_url=f"http://127.0.0.1:{server.port}") as context:
        yield context.new_page()
    server.shutdown()


def go(page, *links):
    for name in links:
        page.get_by_role("link", name=re.compile(rf"^{re.escape(name)}( ?[\d,]+)?$")).first.click()
        page.wait_for_load_state()


@one_store
def test_no_page_scrolls_sideways_on_a_phone_or_breaks_the_policy(sim, operator, own_page):
    fill(sim, "<script>alert(1)</script>\n" + "W" * 150)
    pages = {link: found for link, found in operator.crawl().items() if found.elements and "span=" not in link}
    fullest = {
        route_of(link) + "#" * ("limit=" in link): link
        for link in sorted(pages, key=lambda link: len(pages[link].text))
    }
    errors = []
    own_page.on("console", errors.append)
    own_page.set_viewport_size({"width": 340, "height": 700})
    for link in fullest.values():
        assert own_page.goto(link).ok
        assert (route_of(link), own_page.evaluate("document.documentElement.scrollWidth")) == (route_of(link), 340)
    assert errors == []


@one_store
def test_a_change_of_many_jobs_goes_on_by_itself(sim, own_page, monkeypatch):
    monkeypatch.setattr(bulk, "_SECONDS_PER_REQUEST", 0)
    monkeypatch.setattr(bulk, "_JOBS_PER_PAGE", 2)
    task = sim.task()
    for _ in range(7):
        defer(sim.call(task).set(tags=["old"]), delay="1h")
    own_page.goto(f"{PREFIX}/jobs?tag=old")
    go(own_page, "Cancel all…")
    own_page.get_by_role("button", name="Cancel 7 jobs").click()
    expect(own_page.get_by_role("status").first).to_have_text("Cancelled 7 of 7 jobs.")
    assert find_jobs("cancelled").count() == 7


@one_store
def test_enter_on_a_ticked_row_goes_to_the_buttons_and_changes_nothing(sim, own_page):
    fill(sim)
    own_page.goto(f"{PREFIX}/jobs?state=dead")
    for key in ("Space", "Enter"):
        own_page.locator("td [type=checkbox]").first.press(key)
    expect(own_page.get_by_role("button", name="Retry jobs")).to_be_focused()
    assert find_jobs("failed").count() == 2


# From here on the example runs, and its workers take their share of the machine.
def test_the_token_leaves_the_address_bar_and_every_section_is_filled(page, address):
    assert page.url == address.partition("?")[0]
    expect(page.get_by_role("heading", name="Needs attention")).to_be_visible()
    for section in ("Rooms", "Jobs", "Batches", "Schedules", "Workflows", "Streams", "Workers"):
        go(page, section)
        expect(page.locator("tbody tr").first).to_be_visible()


def test_a_refresh_keeps_a_selection_typed_text_and_focus(page):
    go(page, "Jobs", "Succeeded")
    page.get_by_role("button", name="Live").click()
    rows = page.locator("tbody tr")
    oldest = page.locator(f"#{rows.last.get_attribute('id')}")
    oldest.get_by_role("checkbox").check()
    page.get_by_role("button", name="Paused").click()
    page.get_by_label("Tag").press_sequentially("half a wo")
    expect(oldest).to_have_class("gone")  # the workers have pushed it off the page
    expect(oldest.get_by_role("checkbox")).to_be_checked()
    expect(page.locator(".selection")).to_contain_text("1 selected")
    page.keyboard.type("rd")
    expect(page.get_by_label("Tag")).to_have_value("half a word")


def test_a_refresh_moves_a_batch_on_and_keeps_what_is_open_and_marked(page):
    go(page, "Batches", "spring-catalogue")
    page.get_by_text("ValueError", exact=True).click()
    page.get_by_role("heading", level=1).dblclick(position={"x": 20, "y": 10})
    progress = page.locator("#progress b")
    expect(progress).not_to_have_text(progress.inner_text())
    expect(page.get_by_text("Traceback (most recent call last)").first).to_be_visible()
    assert page.evaluate("getSelection().toString()") == "spring"


def test_a_page_that_cannot_refresh_says_so(page):
    page.context.set_offline(True)
    expect(page.get_by_role("alert")).to_contain_text("could not be refreshed")
    page.context.set_offline(False)
    expect(page.get_by_role("alert")).to_be_hidden()


def test_a_key_is_paused_by_keyboard_alone(page):
    def tab_to(text):
        def reached():
            page.keyboard.press("Tab")
            return page.evaluate("document.activeElement.textContent").strip() == text

        wait_until(reached)

    def enter(text):
        tab_to(text)
        with page.expect_navigation():
            page.keyboard.press("Enter")

    enter("Rooms")
    enter("crm")
    page.keyboard.type("/acm")
    enter("Find")
    enter("acme")
    tab_to("Pause")
    page.keyboard.press("Enter")
    page.keyboard.press("Tab")
    page.keyboard.type("5m")
    enter("Pause")
    expect(page.get_by_role("status")).to_have_text("Paused the key acme of crm for 5m.")


def test_a_retried_job_is_run_by_a_worker(page):
    go(page, "Jobs", "Failed")
    page.get_by_label("Task").fill("step")
    page.keyboard.press("Enter")
    expect(page).to_have_url(re.compile(r"\?task=step&state=failed$"))
    go(page, "Retry all…")
    page.get_by_role("button", name="Retry 1 job").click()
    expect(page.get_by_role("status").first).to_have_text("Retried 1 of 1 job.")
    go(page, "shop.step")
    expect(page.locator(".timeline")).to_contain_text("attempt 2")
