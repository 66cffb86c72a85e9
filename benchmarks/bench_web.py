"""What the WSGI middleware adds to a Flask request that registers nothing.

The application is called directly, with no server or socket to dilute the difference, and its body is read and closed
as a server would. Short rounds with and without the middleware take turns; the figures are the CPU time of the pair
of rounds whose ratio is the median.
"""

import time
from collections.abc import Iterator

from flask import Flask
from werkzeug.test import create_environ

from later_plugins.web import WSGIMiddleware

from .support import Row

ROUNDS, REQUESTS = 601, 50


def _round(app, environ) -> float:
    began = time.process_time()
    for _ in range(REQUESTS):
        body = app(dict(environ), lambda status, headers, exc_info=None: None)
        for _ in body:
            pass
        body.close()
    return (time.process_time() - began) / REQUESTS * 1e6


def run() -> Iterator[Row]:
    bare = Flask(__name__)
    bare.get("/")(lambda: "ok")
    wrapped, environ = WSGIMiddleware(bare), create_environ("/")
    rounds = [(_round(wrapped, environ), _round(bare, environ)) for _ in range(ROUNDS)]
    ours, theirs = sorted(rounds, key=lambda pair: pair[0] / pair[1])[ROUNDS // 2]
    yield Row("a Flask request that registers nothing", "µs", ours, "bare Flask", theirs)
