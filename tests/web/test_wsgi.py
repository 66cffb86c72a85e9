"""The callbacks' rules, through the WSGI middleware, with the test as the server."""

import asyncio
import io
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from contextvars import ContextVar
from wsgiref.util import FileWrapper, setup_testing_defaults
from wsgiref.validate import validator

import pytest

from later_plugins import ConfigurationError
from later_plugins.web import WSGIMiddleware, after_response
from later_plugins.web.pool import finish, unfinished
from tests.support.waiting import wait_until


def site(view, **options):
    def app(environ, start_response):
        start_response("200 OK", [("Content-Type", "text/plain")])
        return view() or [b"ok"]

    return WSGIMiddleware(app, **options)


def begin(app):
    environ = {"QUERY_STRING": "", "wsgi.file_wrapper": FileWrapper}
    setup_testing_defaults(environ)
    return app(environ, lambda status, headers, exc_info=None: None)


def visit(app):
    with closing(begin(validator(app))) as body:
        return b"".join(body)


def run(view, **options):
    visit(site(view, **options))
    finish(unfinished)


def fail(message="no"):
    raise ValueError(message)


def test_callbacks_wait_for_the_close_and_get_their_arguments():
    seen = []
    body = begin(site(lambda: after_response(lambda *a, **k: seen.append((a, k)), 1, callback=2)))
    assert list(body) == [b"ok"]
    finish(unfinished)
    assert seen == []
    body.close()
    body.close()
    finish(unfinished)
    assert seen == [((1,), {"callback": 2})]


@pytest.mark.parametrize("inline", [False, True])
def test_every_kind_of_coroutine_is_awaited_and_sees_the_context_of_its_registration(inline):
    seen, user = [], ContextVar("user")

    async def note():
        await asyncio.sleep(0)
        seen.append(user.get())

    def view():
        for n, callback in enumerate([note, note(), lambda: note()]):
            user.set(n)
            after_response(callback, inline=inline)

    run(view)
    assert sorted(seen) == [0, 1, 2]


@pytest.mark.parametrize("default", [False, True])
@pytest.mark.parametrize("inline", [None, False, True])
def test_the_value_of_the_call_wins_over_inline_by_default(default, inline):
    seen = []
    run(lambda: after_response(lambda: seen.append(threading.get_ident()), inline=inline), inline_by_default=default)
    assert (seen.pop() == threading.get_ident()) == (default if inline is None else inline)


@pytest.mark.parametrize(("options", "threads"), [({}, 5), ({"max_threads": " 2 "}, 2)])
def test_the_pool_has_max_threads(options, threads):
    together, seen = threading.Barrier(threads), []

    def view():
        for _ in range(threads * 3):
            after_response(lambda: (together.wait(30), seen.append(threading.get_ident())))

    run(view, **options)
    assert (len(seen), len(set(seen))) == (threads * 3, threads)


def test_a_full_backlog_slows_the_caller_and_drops_nothing():
    gate, seen = threading.Event(), []
    app = site(lambda: after_response(lambda: seen.append(gate.wait(60))), max_threads=1, max_backlog=2)
    for _ in range(3):
        visit(app)
    with ThreadPoolExecutor(1) as client:
        fourth = client.submit(visit, app)
        returned = threading.Event()
        fourth.add_done_callback(lambda _: returned.set())
        held = not returned.wait(0.2)
        gate.set()
    finish(unfinished)
    assert (held, seen) == (True, [True] * 4)


@pytest.mark.parametrize("inline", [False, True])
def test_a_long_line_of_callbacks_from_callbacks_runs_on_a_full_pool(inline):
    seen = []

    def step(n):
        seen.append(n)
        if n < 1_500:
            after_response(step, n + 1)

    run(lambda: after_response(step, 0), max_threads=1, max_backlog=0, inline_by_default=inline)
    assert seen == list(range(1_501))


@pytest.mark.parametrize("inline", [False, True])
def test_hooks_follow_each_callback_and_their_own_failures_are_logged(inline, caplog):
    seen = []

    async def on_error(error):
        seen.append(str(error))
        fail("in on_error")

    def view():
        after_response(lambda: (after_response(int), fail("first")))
        after_response(seen.append, "second")

    options = {"on_error": on_error, "after_each": lambda: (seen.append("after"), fail("in after_each"))}
    run(view, max_threads=1, inline_by_default=inline, **options)
    assert (seen[:2], sorted(seen[2:])) == (["first", "after"], ["after", "after", "second"])
    assert [str(record.exc_info[1]) for record in caplog.records] == ["in on_error", *["in after_each"] * 3]


def test_without_on_error_a_failure_is_logged_without_the_arguments(caplog):
    run(lambda: (after_response(fail, "secret"), after_response(sys.exit), None)[-1], max_threads=1)
    assert [(record.getMessage(), record.exc_info[0]) for record in caplog.records] == [
        ("the after-response callback fail failed", ValueError),
        ("the after-response callback exit failed", SystemExit),
    ]


def test_an_interrupted_inline_callback_leaves_the_rest_to_the_pool():
    seen = []
    with pytest.raises(SystemExit):
        run(lambda: after_response(sys.exit) or after_response(seen.append, 1), inline_by_default=True)
    finish(unfinished)
    assert seen == [1]


@pytest.mark.parametrize("where", ["call", "body", "close", "exc_info"])
def test_an_application_that_raises_loses_only_that_requests_callbacks(where):
    seen, stages = [], [where, None]

    class App:
        def __init__(self, environ, start_response):
            self.stage = stages.pop(0)
            after_response(seen.append, self.stage)
            start_response("200 OK", [], (ValueError, ValueError(), None) if self.stage == "exc_info" else None)
            self.reach("call")

        def __iter__(self):
            yield self.reach("body")

        def close(self):
            self.reach("close")

        def reach(self, stage):
            return fail() if stage == self.stage else b""

    app, raised = WSGIMiddleware(App), 0
    for _ in range(2):
        try:
            with closing(begin(app)) as body:
                list(body)
        except ValueError:
            raised += 1
    finish(unfinished)
    assert (seen, raised) == ([None], where != "exc_info")


def test_streams_that_take_turns_on_one_thread_keep_their_own_callbacks():
    seen = []

    def chunks(name):
        yield b"1"
        after_response(seen.append, name, inline=True)
        yield b"2"

    first, second = begin(site(lambda: chunks("first"))), begin(site(lambda: chunks("second")))
    assert list(zip(first, second, strict=True)) == [(b"1", b"1"), (b"2", b"2")]
    after_response(seen.append, "outside", inline=True)
    second.close()
    first.close()
    assert seen == ["outside", "second", "first"]


def test_the_server_gets_its_own_file_wrapper_and_the_length_of_a_list():
    seen, file = [], io.BytesIO(b"data")
    wrapper = FileWrapper(file)
    assert begin(site(lambda: after_response(seen.append, 1, inline=True) or wrapper)) is wrapper
    assert seen == []
    wrapper.close()
    assert (seen, file.closed) == ([1], True)
    assert len(begin(site(lambda: after_response(int)))) == 1
    assert not hasattr(begin(site(lambda: iter([b""]))), "__len__")


def test_a_callback_outside_a_request_runs_on_a_pool():
    seen = []
    after_response(lambda: seen.append(threading.get_ident()))
    assert wait_until(lambda: seen) != [threading.get_ident()]


def test_a_script_finishes_its_callbacks_and_imports_no_framework():
    script = """
import atexit, sys, time
from later_plugins.web import after_response
after_response(lambda: (time.sleep(0.1), after_response(print, "nested")))
atexit.register(after_response, print, "at exit")
print(sorted({name.split(".")[1] for name in sys.modules if name.startswith("later_plugins.")}), flush=True)
assert not {"django", "flask", "starlette", "asgiref", "redis", "celery", "rq"} & set(sys.modules)
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (sorted(done.stdout.splitlines()), done.stderr) == (["['core', 'web']", "at exit", "nested"], "")


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: after_response(None), "without calling the function"),
        (lambda: after_response(int, inline="no"), "True or False"),
        (lambda: after_response(asyncio.sleep(0), 1), "has its arguments already"),
        (lambda: after_response(lambda: (yield)), "generator"),
        (lambda: site(None, max_threads=0), "1 or more"),
        (lambda: site(None, max_thread=3), "did you mean 'max_threads'"),
        (lambda: site(None, on_error="report"), "must be a function"),
        (lambda: site(None, on_error=lambda: None), r"called as on_error\(error\)"),
    ],
)
def test_a_mistake_is_refused_with_its_fix(mistake, message):
    with pytest.raises(ConfigurationError, match=message):
        mistake()
