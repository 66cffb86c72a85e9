"""With ``later``, callbacks have run, in order, when a test client's call returns."""

import asyncio
import time

import pytest
from fastapi import FastAPI
from fastapi.testclient import TestClient
from flask import Flask, abort, request

from later_plugins.web import ASGIMiddleware, WSGIMiddleware, after_response


def register(seen):
    async def second():
        await asyncio.sleep(0.01)
        seen.append(2)

    after_response(lambda: (time.sleep(0.03), seen.append(1), after_response(seen.append, 4)))
    after_response(second)
    after_response(seen.append, 3, inline=True)


def flask_client(view):
    app = Flask(__name__)
    app.wsgi_app = WSGIMiddleware(app.wsgi_app)
    app.add_url_rule("/", "view", view)
    return app.test_client()


@pytest.mark.parametrize("reply", [lambda: "ok", lambda: ("", 204), lambda: ("", 500), lambda: abort(404)])
def test_flask_whatever_it_answers(later, reply):
    seen = []
    flask_client(lambda: register(seen) or reply()).get("/")
    assert seen == [1, 2, 3, 4]


def test_a_flask_stream_once_it_is_read_and_with_its_request_in_sight(later):
    seen = []
    client = flask_client(lambda: after_response(lambda: seen.append(request.args["q"])) or iter("ab"))
    reply = client.get("/?q=1")
    assert seen == []
    assert (reply.text, seen) == ("ab", ["1"])


def test_fastapi(later):
    seen, app = [], FastAPI()
    app.get("/")(lambda: register(seen))
    reply = TestClient(ASGIMiddleware(app)).get("/")
    assert (reply.status_code, sorted(seen), seen.index(1), seen.index(2) < seen.index(3)) == (
        200,
        [1, 2, 3, 4],
        0,
        True,
    )


def test_outside_a_request_with_or_without_a_loop(later):
    async def main(seen):
        register(seen)

    register(plain := [])
    asyncio.run(main(on_loop := []))
    assert plain == on_loop == [1, 4, 2, 3]
