"""What is particular to the ASGI middleware, with the test as the server."""

import asyncio
import threading
from contextvars import ContextVar

import pytest

from later_plugins.web import ASGIMiddleware, after_response
from later_plugins.web.pool import finish, unfinished

START = {"type": "http.response.start", "status": 200, "headers": [(b"Connection", b"keep-alive")]}
BODY = {"type": "http.response.body", "body": b"ok"}


def site(view, **options):
    async def app(scope, receive, send):
        view()
        await send(START)
        await send(BODY)

    return ASGIMiddleware(app, **options)


async def visit(app, sent=None, **scope):
    sent = [] if sent is None else sent

    async def send(message):
        sent.append(message)

    await app({"type": "http", **scope}, None, send)
    return sent


async def turns():
    for _ in range(20):
        await asyncio.sleep(0)


def test_an_inline_coroutine_runs_in_the_requests_task_with_its_context_and_hooks():
    seen, user, errors = [], ContextVar("user", default=None), []

    async def note():
        after_response(seen.append, "nested")
        seen.append((asyncio.current_task(), user.get()))
        raise ValueError

    def view():
        token = user.set("ada")
        after_response(note)
        user.reset(token)

    async def main():
        await visit(site(view, inline_by_default=True, on_error=errors.append))
        assert (seen, user.get()) == ([(asyncio.current_task(), "ada"), "nested"], None)

    asyncio.run(main())
    assert [type(error) for error in errors] == [ValueError]


@pytest.mark.parametrize(
    ("inline", "version", "value"), [(True, "1.1", b"close"), (True, "2", b"keep-alive"), (False, "1.1", b"keep-alive")]
)
def test_only_inline_work_on_http_1_closes_the_connection(inline, version, value):
    start, body = asyncio.run(visit(site(lambda: after_response(int, inline=inline)), http_version=version))
    assert ([header[1] for header in start["headers"]], body) == ([value], BODY)


def test_a_full_backlog_holds_back_only_responses_that_would_add_to_it():
    gate, seen, wanted = threading.Event(), [], [True, True, True, False]
    app = site(
        lambda: wanted.pop(0) and after_response(lambda: seen.append(gate.wait(60))), max_threads=1, max_backlog=1
    )

    async def main():
        replies, requests = [[], [], [], []], []
        for sent in replies:
            requests.append(asyncio.create_task(visit(app, sent)))
            await turns()
        lengths = list(map(len, replies))
        gate.set()
        await asyncio.gather(*requests)
        return lengths

    assert asyncio.run(main()) == [2, 2, 0, 2]
    assert seen == [True] * 3


def test_a_request_cancelled_after_its_reply_keeps_its_callbacks():
    seen = []

    def view():
        after_response(asyncio.sleep, 60)
        after_response(seen.append, 1)

    async def main():
        request = asyncio.create_task(visit(site(view, inline_by_default=True)))
        await turns()
        request.cancel()
        await asyncio.wait([request])

    asyncio.run(main())
    finish(unfinished)
    assert seen == [1]


def test_a_task_that_outlives_its_request_can_still_register():
    tasks, errors = [], []

    async def late():
        await turns()
        after_response(lambda: 1 / 0)

    async def main():
        await visit(site(lambda: tasks.append(asyncio.create_task(late())), on_error=errors.append))
        await tasks[0]

    asyncio.run(main())
    finish(unfinished)
    assert [type(error) for error in errors] == [ZeroDivisionError]


def test_a_websocket_passes_untouched_and_its_callbacks_start_at_once():
    given, seen = ({"type": "websocket"}, object(), object()), []

    async def app(*arguments):
        seen.extend(arguments)
        ran = asyncio.Event()

        async def callback():
            ran.set()

        after_response(callback)
        await asyncio.wait_for(ran.wait(), 30)

    asyncio.run(ASGIMiddleware(app)(*given))
    assert list(map(id, seen)) == list(map(id, given))


def test_lifespan_messages_are_unchanged_and_shutdown_waits_for_the_pool():
    seen, incoming = [], [{"type": "lifespan.startup"}, {"type": "lifespan.shutdown"}]

    async def slow(text):
        await asyncio.sleep(0.05)
        seen.append(text)

    async def app(scope, receive, send):
        for _ in range(2):
            seen.append(kind := (await receive())["type"])
            after_response(slow, f"work of {kind}")
            await send({"type": f"{kind}.complete"})

    async def receive():
        return incoming.pop(0)

    async def send(message):
        seen.append(message["type"])

    asyncio.run(ASGIMiddleware(app)({"type": "lifespan"}, receive, send))
    assert [text.replace("lifespan.", "") for text in seen] == [
        *("startup", "startup.complete", "work of startup"),
        *("shutdown", "work of shutdown", "shutdown.complete"),
    ]
