"""What a process loads, and when. Each case runs in a new interpreter."""

import json
import subprocess
import sys

import pytest

import later_plugins
from later_plugins import api

CELERY = "import celery; app = celery.Celery('shop', broker='memory://')"
NAMES = "waiting_room, Batch, BatchResults, call, defer, every"
TASK = "@waiting_room('crm', times=10, period='1s', key='customer')\ndef sync(customer): ...\n"

ALWAYS = {
    "core": "adapters errors exports host_api hosts jsonvalue messages",
}
FOR_A_HOST = {
    "core": "call_types calls durations internals number_words regexes settings text tracing zones",
    "runtime": "brokers",
    "storage": "base current opening",
}
FOR_SIX_NAMES = {
    "batches": "batch feeding off_loop options pacing progress record results sending store",
    "core": "broker_words ids rates records resultjson secrets times",
    "jobs": "arguments attempts drafting handle leases no_worker plugins publishing record renewing "
    "running store timing transactions unsent",
    "rooms": "arguments constants decorating definition entries inline_turn parking resets room store task_rooms",
    "schedule": "deferred every",
    "storage": "forks handles senders threads watch",
    "worker": "host templates",
}
RARELY_USED = {"asyncio", "click", "cronsim", "difflib", "jsonschema", "psutil", "redis", "rich", "sqlite3"}


def run(program):
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=False, timeout=120)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout.splitlines()[-1])


def loaded_by(program, after=""):
    listing = "print(json.dumps(sorted(sys.modules.keys() - before)))"
    return set(run(f"import json, sys\n{after}\nbefore = set(sys.modules)\n{program}\n{listing}"))


def ours(modules):
    return {name for name in modules if name.startswith("later_plugins.") and name.count(".") > 1}


def named(*tables):
    return {
        f"later_plugins.{folder}.{name}"
        for table in tables
        for folder, names in table.items()
        for name in names.split()
    }


def test_the_usual_names_load_only_what_is_listed():
    """A module here costs every program that imports us. Before adding one, try importing it where it is used."""
    loaded = loaded_by(f"from later_celery import {NAMES}\n@app.task\n{TASK}", after=CELERY)
    assert ours(loaded) <= named(ALWAYS, FOR_A_HOST, FOR_SIX_NAMES)
    assert not loaded & {*RARELY_USED, "celery.app.task", "later_celery.envelope", "later_rq"}


def test_on_rq_they_load_no_worker():
    loaded = loaded_by(f"from later_rq import {NAMES}\n{TASK}", after="import rq")
    assert not {name for name in ours(loaded) if name.startswith("later_plugins.runtime.")} - named(FOR_A_HOST)
    assert not loaded & {*RARELY_USED, "later_rq.worker", "later_celery"}


def test_the_pytest_plugin_loads_nothing():
    loaded = loaded_by("import later_plugins.testing.fixture", after="import pytest")
    assert ours(loaded) == {"later_plugins.core.exports", "later_plugins.testing.fixture"}


def test_the_commands_help_loads_no_feature():
    loaded = loaded_by("from later_plugins.cli.main import main; main(['--help'], standalone_mode=False)")
    assert {name.split(".")[1] for name in ours(loaded)} <= {"cli", "core"}
    assert not loaded & (RARELY_USED - {"click", "difflib"})


def test_no_public_name_loads_a_store_or_a_worker():
    loaded = loaded_by("from later_plugins import *")
    assert not {name for name in ours(loaded) if {"sql", "redis", "engine", "runtime"} & set(name.split("."))}
    assert not loaded & {"jsonschema", "redis", "rich", "sqlite3", "celery", "rq"}


def test_the_lazy_names_are_those_of_the_api():
    assert set(later_plugins.__all__) == {*api.__all__, "call", "configure"}
    assert all(getattr(later_plugins, name) is getattr(api, name) for name in api.__all__)


def test_a_sender_on_redis_loads_nothing_of_sqlite(redis_url):
    program = f"import later_plugins as later; later.configure(store={redis_url!r}); later.defer(later.call('a.b'))"
    loaded = loaded_by(program)
    assert "later_plugins.jobs.redis.store" in loaded
    assert not {name for name in loaded if "sqlite" in name or name.endswith(".engine.states")}


ASYNC_SENDER = """
import asyncio, json, sys, threading
import celery
app = celery.Celery('shop', broker='memory://')
from later_celery import Batch, WaitingRoom, call, configure, defer_async, emit_async, waiting_room
configure(store=STORE)
room = WaitingRoom('api', concurrency=2)

@app.task
@waiting_room('crm', times=10, period='1s')
def sync(): ...

on_the_loop = []

class Watcher:
    def find_spec(self, name, *_):
        if threading.current_thread() is threading.main_thread():
            on_the_loop.append(name)

async def send():
    sys.meta_path.insert(0, Watcher())
    job = await defer_async(call(sync), delay='1h')
    await job.cancel_async()
    async with Batch() as batch:
        await batch.add_async(call(sync))
    await emit_async('sent', {})
    async with room.enter():
        pass
    del sys.meta_path[0]

sync.name  # Celery's own imports
asyncio.run(send())
print(json.dumps(on_the_loop))
"""


@pytest.fixture(params=["redis", "sqlite"])
def store_url(request, tmp_path):
    return request.getfixturevalue("redis_url") if request.param == "redis" else f"sqlite:///{tmp_path}/store"


def test_async_senders_import_nothing_on_the_loop(store_url):
    assert run(ASYNC_SENDER.replace("STORE", repr(store_url))) == []


USES_EVERYTHING = """
import later_plugins as later
room = later.WaitingRoom('api', times=5, period='1s', provider='openai')
with room.enter():
    room.settle(1)
room.status(), room.cancel()
with later.Batch() as batch:
    batch.add(later.call('a.b'))
later.BatchResults(batch.id).status()
later.defer(later.call('a.b'), at='1 March 2100 09:00 UTC').cancel()
later.Schedule.create('nightly', 'weekday at 09:00', later.call('a.b'), timezone='UTC')
later.emit('sent', {})
"""


def test_a_worker_has_loaded_what_its_jobs_may_use(store_url):
    worker = (
        "import later_plugins; from later_plugins.runtime.preloading import preload\n"
        "from later_plugins.storage.current import current_store\n"
        f"later_plugins.configure(store={store_url!r}); preload(current_store())"
    )
    assert not ours(loaded_by(USES_EVERYTHING, after=worker))
