"""Real workers of any host, around the application in ``tests/workers/app.py``."""

import importlib
import json
import os
import sys
from contextlib import ExitStack, contextmanager
from pathlib import Path
from unittest import mock

import redis
import rq

from later_plugins.alerts import hooks
from later_plugins.core import hosts, settings
from later_plugins.jobs.store import job_store
from later_plugins.rooms import decorating
from later_plugins.schedule import definition
from later_plugins.storage.current import current_store
from later_plugins.streams import subscriptions

from . import shared_rabbit
from .processes import Processes
from .servers import SqsServer
from .waiting import wait_until

ROOT = Path(__file__).parents[2]
SHARED_APP = "tests.workers.app"
LEASE = 3


class Rig:
    """``setup`` is "host-broker-store", such as "celery-rabbit-redis" or "local-sqlite-sqlite".

    ``app`` may import from the shared one.
    """

    def __init__(
        self, request, setup, *, app=SHARED_APP, backend=True, options=None, redis_server=None, rabbit_url=None
    ):
        self.host, broker, store = setup.split("-")
        self.folder = request.getfixturevalue("tmp_path_factory").mktemp("rig")
        self.processes, self._app, self._exit = Processes(self.folder), app, ExitStack()
        self._sqlite = "sqlite" in (broker, store)
        file = f"sqlite:///{self.folder / 'jobs.sqlite3'}"
        urls = {"sqlite": f"later+{file}"}
        if "redis" in (broker, store):
            urls["redis"] = (redis_server or request.getfixturevalue("redis_server")).fresh_url()
        if broker == "rabbit":
            urls["rabbit"] = rabbit_url or shared_rabbit.fresh_url(request.config.rabbit_contact)
        if broker == "sqs":
            sqs = self._exit.enter_context(SqsServer(self.folder))
            self._exit.enter_context(mock.patch.dict(os.environ, sqs.env))
            urls["sqs"], options = sqs.url, {"broker_transport_options": sqs.options, **(options or {})}
        self.broker_url = urls[broker]
        self.env = {
            "RIG_HOST": self.host,
            "RIG_FOLDER": str(self.folder),
            "RIG_BROKER": self.broker_url,
            "RIG_OPTIONS": json.dumps(options or {}),
            "LATER_LEASE": str(LEASE),
            "PYTHONPATH": str(ROOT),
            **({"RIG_BACKEND": urls[store]} if backend else {}),
            **({"RIG_STORE": urls[store].removeprefix("later+")} if store != broker or self.host == "local" else {}),
        }
        (self.folder / "notes").touch()

    def __enter__(self):
        self._exit.enter_context(self.processes)
        for module in (definition, subscriptions):  # what the app declares must not reach later tests
            self._exit.enter_context(mock.patch.dict(module.declared, clear=True))
        self._exit.enter_context(mock.patch.object(hooks, "registered", []))
        with self.active(fresh=True):
            return self

    def __exit__(self, *_):
        with self._exit:
            if self.host == "celery":
                self.jobs.app.close()

    @contextmanager
    def active(self, fresh=False):
        """Make this process a sender of the rig's application."""
        package = "later_plugins.worker" if self.host == "local" else f"later_{self.host}"
        host = importlib.import_module(f"{package}.host")
        state = getattr(host, "process", None) or host.adapter  # the plain host keeps its own on its adapter
        default_host = getattr(host, "current_host", None) or host.adapter.default
        with ExitStack() as stack:
            stack.enter_context(settings.overridden(lease=LEASE))
            stack.callback(hosts.prefer, hosts.prefer(None))
            stack.enter_context(mock.patch.dict(vars(state)))
            if fresh:
                for name in (SHARED_APP, self._app):
                    _forget_module(name)
                with mock.patch.dict(os.environ, self.env), mock.patch.object(decorating, "named_rooms", {}):
                    self.jobs = importlib.import_module(self._app)
                self._modules = {name: sys.modules[name] for name in (SHARED_APP, self._app)}
                self.later, self._configured = self._modules[SHARED_APP].later, dict(vars(state))
                self.store = current_store()
                self._exit.callback(self.store.close)
            sys.modules.update(self._modules)
            vars(state).update(self._configured)
            hosts.prefer(default_host())
            settings.configure(store=self.store)
            yield self

    def worker(self, *arguments, kind=None, queues=("default",), env=None, wait=True):
        """``kind`` is a Celery pool or an RQ worker class."""
        if self.host == "celery":
            name = f"w{len(self.processes.started)}@rig"
            quiet = ["--without-mingle", "--without-gossip", "--without-heartbeat"]
            argv = ["celery", "-A", self._app, "worker", "-l", "INFO", "-n", name, "-Q", ",".join(queues), *quiet]
            argv += ["-P", kind or "prefork", *([] if kind == "solo" else ["-c", "2"])]
        elif self.host == "local":
            argv = ["later_plugins.cli", "run", "--app", self._app, "-c", "2"]
            argv += ["--queues", ",".join(queues)] if queues else []
        else:
            argv = ["rq.cli", "worker", "-u", self.broker_url, "-w", kind or "later_rq.Worker", *queues]
        worker = self.start(*argv, *arguments, env=env)
        if wait:
            worker.wait_for_log({"celery": " ready.", "rq": "Listening on", "local": "ready: "}[self.host])
        return worker

    def start(self, module, *arguments, env=None):
        environment = {**self.env, "RIG_WORKER": "1", **(env or {})}
        return self.processes.start([sys.executable, "-m", module, *arguments], environment, cwd=self.folder)

    def freeze(self, *workers):
        """A process frozen in the middle of a write would block every other writer of a SQLite file."""
        with self.store.step() if self._sqlite else ExitStack():
            for worker in workers:
                worker.freeze()

    def queue(self, name="default"):
        serializer = json.loads(self.env["RIG_OPTIONS"]).get("serializer")
        return rq.Queue(name, connection=redis.Redis.from_url(self.broker_url), serializer=serializer)

    def send(self, task, *args, queue="default", **options):
        """Send a job in the host's own way, and return the host's own handle."""
        function = getattr(self.jobs, task)
        if self.host == "celery":
            return function.apply_async(args, queue=queue, **options)
        if self.host == "local":
            return self.later.defer(self.call(task, *args).set(queue=queue, **options))
        return self.queue(queue).enqueue(function, *args, **options)

    def call(self, task, *args):
        return self.later.call(getattr(self.jobs, task), *args)

    def batch(self, **options):
        callbacks = {name: self.call("callback", name) for name in ("on_success", "on_complete")}
        return self.later.Batch(**callbacks, **options)

    def notes(self, kind, count=0, **where):
        """What the jobs have noted, once there are at least ``count``."""

        def found():
            notes = map(json.loads, (self.folder / "notes").read_text().split("\n")[:-1])
            return [note for note in notes if note["kind"] == kind and where.items() <= note.items()]

        wait_until(lambda: len(found()) >= count, 60, f"{count} notes of {kind} with {where}")
        return found()

    def values(self, kind, count=0, **where):
        return [note["value"] for note in self.notes(kind, count, **where)]

    def release(self, name):
        (self.folder / str(name)).touch()

    def state(self, job_id):
        found = job_store(self.store).read(job_id)
        return found and found.job.state

    def wait_for_state(self, job_id, state):
        wait_until(lambda: self.state(job_id) == state, 60, f"job {job_id} to be {state}")

    def start_times(self, job_ids):
        """When the store let each start, in milliseconds."""
        lines = (line for job_id in job_ids for line in job_store(self.store).read(job_id).history.splitlines())
        return sorted(time for time, state, *_ in map(json.loads, lines) if state == "running")


def _forget_module(name):
    """``from package import module`` would otherwise find the old one on its package."""
    package, _, module = name.rpartition(".")
    if sys.modules.pop(name, None) and package in sys.modules:
        vars(sys.modules[package]).pop(module, None)


@contextmanager
def running(request, setup, **options):
    with Rig(request, setup, **options) as rig, rig.active():
        yield rig
