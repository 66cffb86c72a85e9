"""Runs Celery's jobs in the test's process, through the real gate, request and tracer."""

from __future__ import annotations

import heapq
import itertools
import os
import sys
import time
from collections import defaultdict, deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from types import SimpleNamespace
from typing import Any

import celery
import kombu
from celery import _state, signals, states
from celery.app.control import Control
from celery.app.trace import trace_task_ret
from celery.backends.base import DisabledBackend
from celery.utils.functional import maybe_list
from celery.worker import state
from celery.worker.request import Request
from kombu import serialization

from later_plugins.core.calls import Call
from later_plugins.core.drivers import Arguments, Run, Sandbox
from later_plugins.core.errors import Failure
from later_plugins.core.messages import Message
from later_plugins.core.times import instant, to_datetime
from later_plugins.runtime.taking import EVERY_QUEUE, Taker

from .capturing_producer import CapturingProducer, moment
from .declarations import unwrapped
from .dispatcher import Dispatcher
from .envelope import Envelope
from .host import CeleryHost, host_of, process
from .installing import install
from .publisher import Publisher
from .sqlite.backend import Backend
from .worker import task_is_unknown


class CeleryDriver:
    def __init__(self, sandbox: Sandbox) -> None:
        self._sandbox = sandbox
        self._queue: deque[tuple[str, Envelope]] = deque()
        self._timers: list[tuple[int, int, Callable[[], None], Any]] = []
        self._order = itertools.count()
        self._apps: dict[str, Any] = {}
        self._backends: dict[Any, Any] = {}
        self._consumers: dict[Any, Any] = {}
        self._undo: list[Callable[[], None] | None] = []
        self._revoked = set(state.revoked)
        self._own_app: Any = celery.Celery("later", set_as_current=False, broker="memory://localhost/")
        self._taker = Taker(self.host.runtime)
        self._patch(sandbox.patch)
        signals.task_postrun.connect(self._record)

    @property
    def host(self) -> CeleryHost:
        return host_of(self._own_app)

    def identify(self, target: object) -> str | None:
        task = unwrapped(target)
        return task.name if isinstance(task, celery.Task) else None

    def next_due(self) -> int | None:
        times = [timer[0] for timer in self._timers[:1]]
        return min([*times, *filter(None, [self._taker.due_after(self._sandbox.now())])], default=None)

    def arguments(self, job_id: str, queue: str, payload: str) -> Arguments:
        return _arguments(Envelope.loads(payload))

    def timed(self, task: str) -> Iterator[tuple[int, Arguments]]:
        for _, envelope in self._queue:
            headers = envelope.headers
            if headers["task"] == task and headers.get("eta") and headers["id"] not in state.revoked:
                yield moment(self._apps[task], headers["eta"]) or 0, _arguments(envelope)
        for due, _order, _run, request in self._timers:
            if request.name == task and request.id not in state.revoked:
                yield due, (request.args, request.kwargs)

    def work(self) -> bool:
        if self._timers and self._timers[0][0] <= self._sandbox.now():
            heapq.heappop(self._timers)[2]()
        elif self._queue:
            self._deliver(*self._queue.popleft())
        elif taken := self._taker.take([EVERY_QUEUE], unknown_tasks=self._unknown_tasks()):
            name = taken[0].job.task
            self._consumer_for(self._app_of(name) or self._own_app, name).later_dispatcher.stored.run(taken)
        else:
            return self._taker.store_wait == 0
        return True

    def close(self) -> None:
        signals.task_postrun.disconnect(self._record)
        for task_id in set(state.revoked) - self._revoked:
            state.revoked.discard(task_id)
        for undo in filter(None, self._undo):
            undo()

    def _patch(self, patch: Callable[[object, str, object], None]) -> None:
        driver, serialize = self, CeleryHost.serialize

        @contextmanager
        def producer(app: Any, given: Any = None) -> Iterator[Any]:
            yield (
                given
                if isinstance(given, _Producer | CapturingProducer)
                else _Producer(lambda *sent: driver._sent(app, *sent))
            )

        def remember_app(host: CeleryHost, call: Call, job_id: str) -> Message:
            driver._apps[call.task] = host.app
            return serialize(host, call, job_id)

        def send(_: Publisher, messages: Sequence[tuple[str, Envelope]]) -> dict[int, Exception]:
            driver._queue.extend(messages)
            return {}

        def maybe_expire(request: Any) -> bool:
            if expired := bool(request.expires and to_datetime(driver._sandbox.now()) > request.expires):
                state.revoked.add(request.id)
            return expired

        patch(celery.Celery, "producer_or_acquire", producer)
        patch(celery.Celery, "backend", property(self._backend_of))
        patch(celery.Celery, "now", lambda app: to_datetime(self._sandbox.now()).astimezone(app.timezone))
        patch(Control, "broadcast", lambda _, command, arguments=None, **__: self._broadcast(command, arguments))
        patch(Request, "maybe_expire", maybe_expire)
        patch(CeleryHost, "serialize", remember_app)
        patch(Publisher, "send", send)
        patch(Publisher, "send_to_exchange", lambda *_: None)
        patch(process, "app", process.app)

    def _backend_of(self, app: Any) -> Any:
        if app not in self._backends:
            url = f"sqlite:///{self._sandbox.folder / 'results.sqlite3'}"
            self._backends[app] = (
                Backend(app, url) if app.backend_cls or app.conf.result_backend else DisabledBackend(app)
            )
        return self._backends[app]

    def _broadcast(self, command: str, arguments: Any) -> list[Any]:
        for task_id in maybe_list(arguments["task_id"]) or () if command == "revoke" else ():
            state.revoked.add(task_id)
            self.host.runtime.report_revoked(task_id)
        return []

    def _sent(self, app: Any, queue: str, envelope: Envelope) -> None:
        if name := envelope.headers.get("task"):
            self._apps[name] = app
            self._queue.append((queue, envelope))

    def _deliver(self, queue: str, envelope: Envelope) -> None:
        name = envelope.headers["task"]
        app = self._app_of(name)
        body: Any = envelope.body
        message = kombu.Message(
            body,
            content_type=envelope.content_type,
            content_encoding=envelope.content_encoding,
            headers=dict(envelope.headers),
            properties=dict(envelope.properties),
            delivery_info={"exchange": "", "routing_key": queue},
        )
        if app is None:
            self._sandbox.record(Run(name, (), {}, Failure("NotRegistered", f"no app has the task {name}")))
            task_is_unknown(SimpleNamespace(app=self._own_app), message, name, envelope.headers["id"])
            return
        message.accept = serialization.prepare_accept_content(app.conf.accept_content)

        def reject(_log: object, _errors: object, requeue: bool) -> None:
            if requeue:
                self._queue.append((queue, envelope))

        self._consumer_for(app, name).strategies[name](message, None, lambda *_: None, reject, ())

    def _app_of(self, name: str) -> Any:
        known = [self._apps.get(name), *_state._get_active_apps()]  # type: ignore[attr-defined]
        return next((app for app in known if app and name in app.tasks), None)

    def _unknown_tasks(self) -> list[str]:
        consumer = self._consumers.get(self._own_app)
        return list(consumer.later_dispatcher.stored.unknown_tasks) if consumer else []

    def _consumer_for(self, app: Any, name: str) -> Any:
        if app not in self._consumers:
            Dispatcher(self._consumers.setdefault(app, self._consumer(app)), host_of(app).runtime)
        consumer = self._consumers[app]
        if name in app.tasks and name not in consumer.strategies:
            self._undo.append(install(task := app.tasks[name], host_of(app).runtime))
            task.__trace__ = None
            consumer.strategies[name] = task.start_strategy(app, consumer)
        return consumer

    def _consumer(self, app: Any) -> Any:
        """As much of a worker's consumer and pool as a strategy uses."""

        def apply_async(_: object, args: Any, accept_callback: Any, callback: Any, **__: Any) -> None:
            accept_callback(os.getpid(), time.monotonic())
            with _as_current(app):
                callback(partial(trace_task_ret, app=app)(*args))

        def run(request: Any) -> None:
            if not request.revoked():
                request.execute_using_pool(pool)

        def call_at(_monotonic: float, function: Any, args: Sequence[Any], **_: Any) -> None:
            heapq.heappush(self._timers, (instant(args[0].eta), next(self._order), lambda: function(*args), args[0]))

        pool = SimpleNamespace(apply_async=apply_async, num_processes=sys.maxsize)  # a job may wait for another
        return SimpleNamespace(
            app=app,
            hostname="later@test",
            connection_errors=(),
            event_dispatcher=None,
            hub=None,
            pool=pool,
            timer=SimpleNamespace(call_at=call_at, call_after=lambda *_: None),
            qos=SimpleNamespace(increment_eventually=lambda: None),
            controller=SimpleNamespace(state=state),
            on_task_request=run,
            apply_eta_task=run,
            strategies={},
            task_consumer=None,
            on_task_message=(),
            on_unknown_task=lambda *_: None,
            disable_rate_limits=True,
            task_buckets=defaultdict(lambda: None),
            _limit_task=None,
            _limit_post_eta=None,
        )

    def _record(self, task: Any, args: Any, kwargs: Any, retval: Any, state: str, **_: Any) -> None:
        if not (task.request.get("later_declined") or task.request.get("later_replay")):
            self._sandbox.record(Run(task.name, args, kwargs, Failure.of(retval) if state == states.FAILURE else None))


def _arguments(envelope: Envelope) -> Arguments:
    kind = envelope.content_type
    args, kwargs, _ = serialization.loads(envelope.body, kind, envelope.content_encoding, accept=[kind])
    return args, kwargs


@contextmanager
def _as_current(app: Any) -> Iterator[None]:
    module: Any = _state
    before = module._tls.current_app
    app.set_current()
    try:
        yield
    finally:
        module._set_current_app(before)


class _Producer(kombu.Producer):
    def __init__(self, sent: Callable[[str, Envelope], None]) -> None:
        super().__init__(kombu.Connection("memory://localhost/"), auto_declare=False)
        self._sent = sent

    def publish(self, body: Any, *_: Any, **options: Any) -> None:
        content_type, encoding, data = serialization.dumps(body, options.get("serializer"))
        queue = options["declare"][0].name if options.get("declare") else options.get("routing_key")
        bare = Envelope.of(data, content_type or "", encoding or "", {}, options)
        self._sent(str(queue), replace(bare, headers=options.get("headers") or {}))
