"""What the views of every site do. A callback leaves a file in ``$WEB_FOLDER``, and may first wait for another."""

import asyncio
import json
import os
import threading
from contextvars import ContextVar
from pathlib import Path

from later_plugins.web import after_response
from tests.support.waiting import wait_until

FOLDER = Path(os.environ["WEB_FOLDER"])
visitor = ContextVar("visitor", default=None)


def loop_id():
    try:
        return id(asyncio.get_running_loop())
    except RuntimeError:
        return None


def place():
    return {"thread": threading.get_ident(), "loop": loop_id(), "visitor": visitor.get()}


def mark(name, gate=None):
    if gate:
        wait_until((FOLDER / gate).exists, 120)
    (FOLDER / f"{name}.new").write_text(json.dumps(place()))
    (FOLDER / f"{name}.new").rename(FOLDER / name)


async def mark_async(name, gate=None):
    while gate and not (FOLDER / gate).exists():
        await asyncio.sleep(0.01)
    await asyncio.to_thread(int)  # as a name lookup does; executors refuse work late in an exit
    mark(name)


def report(error):
    mark(f"{error}.reported")


def act(query):
    name, gate = query.get("name"), query.get("gate")
    visitor.set(name)
    if query.get("broken"):
        after_response(lambda: {}[name])
    if query.get("nested"):
        after_response(lambda: (mark(f"{name}.outer", gate), after_response(mark, name)))
    elif name:
        after_response(mark_async if query.get("coroutine") else mark, name, gate=gate, inline="inline" in query)
    if query.get("raises"):
        raise RuntimeError("the view failed")
    return place()


def chunks(query):
    yield b"first\n"
    wait_until((FOLDER / query["resume"]).exists, 120)
    after_response(mark, f"{query['name']}.within")
    yield b"second\n"


after_response(int)  # so a server that preloads this module forks with a pool in use
