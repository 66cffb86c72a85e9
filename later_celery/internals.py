"""Every name of Celery and kombu that we use and they do not promise to keep. A worker checks them as it starts."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any, cast

import celery
import kombu

from later_plugins.core.internals import Internals

if TYPE_CHECKING:
    _Request = Any
else:
    _Request = object

_INTERNALS = Internals(
    f"Celery {celery.__version__} and kombu {vars(kombu)['__version__']}",
    "Celery 5.5 to 5.7",
    {
        "active_apps": "celery._state:_get_active_apps",
        "app_state": "celery._state:",
        "current_worker_task": "celery._state:get_current_worker_task",
        "task_stack": "celery._state:_task_stack",
        "add_autoretry": "celery.app.autoretry:add_autoretry_behaviour",
        "MapRoute": "celery.app.routes:MapRoute",
        "build_tracer": "celery.app.trace:build_tracer",
        "Chain": "celery.canvas:_chain",
        "PromiseProxy": "celery.local:PromiseProxy",
        "Proxy": "celery.local:Proxy",
        "maybe_list": "celery.utils.functional:maybe_list",
        "backoff_interval": "celery.utils.time:get_exponential_backoff_interval",
        "maybe_iso8601": "celery.utils.time:maybe_iso8601",
        "maybe_make_aware": "celery.utils.time:maybe_make_aware",
        "TasksStep": "celery.worker.consumer.tasks:Tasks",
        "control_commands": "celery.worker.control:Panel.data",
        "Request": "celery.worker.request:Request",
        "worker_state": "celery.worker.state:",
        "VirtualChannel": "kombu.transport.virtual:Channel",
        "symbol_by_name": "kombu.utils.imports:symbol_by_name",
        "JSONEncoder": "kombu.utils.json:JSONEncoder",
        "json_object_hook": "kombu.utils.json:object_hook",
        "url_to_parts": "kombu.utils.url:url_to_parts",
    },
)
_load = _INTERNALS.load
AUTORETRIED = "_orig_run"
"""Where ``autoretry_for`` keeps the ``run`` that it wraps."""


def __getattr__(name: str) -> Any:
    globals()[name] = found = _load(name)
    return found


def check_worker(app: Any) -> None:
    autoretried = SimpleNamespace(run=check_worker, autoretry_for=(Exception,))
    _load("add_autoretry")(autoretried)
    reports = "acknowledge acknowledged on_failure on_success on_timeout reject request_dict send_event time_start"
    _INTERNALS.check(
        [
            ("celery._state", _load("app_state"), "default_app get_current_app"),
            ("celery.worker.state", _load("worker_state"), "reserved_requests revoked task_ready"),
            ("celery.worker.state", _load("worker_state"), "should_stop should_terminate"),
            ("Celery", app, "_tasks thread_oid"),
            ("AMQP", app.amqp, "as_task_v1 as_task_v2 create_task_message send_task_message"),
            ("Task", app.Task, "__trace__ _get_exec_options request_stack Request Strategy start_strategy"),
            ("Task", app.Task, "on_replace signature_from_request"),
            ("Task", autoretried, AUTORETRIED),
            ("Signature", celery.Signature, "_type"),
            ("Proxy", _load("Proxy"), "_get_current_object"),
            ("Request", _load("Request"), f"_announce_cancelled _announce_revoked _context {reports}"),
            ("kombu.Connection", kombu.Connection, "_reraise_as_library_errors"),
            ("kombu.Consumer", kombu.Consumer(cast(Any, None)), "_active_tags"),
            ("kombu's virtual Channel", _load("VirtualChannel"), "_lookup"),
        ]
    )


def check_consumer(consumer: Any) -> None:
    """``on_task_request`` is replaced, to put the dispatcher between the strategies and the pool."""
    handlers = "on_task_message on_task_request on_unknown_task strategies update_strategies"
    parts = "connection_errors controller hub pool qos task_consumer timer"
    _INTERNALS.check([("Consumer", consumer, f"{handlers} {parts}")])


def thread_state() -> AbstractContextManager[None]:
    """This thread's current app and task, to be entered on another."""
    state, task = _load("app_state"), _load("current_worker_task")()
    app, request = state._tls.current_app, task and task.request

    @contextmanager
    def entered() -> Iterator[None]:
        with ExitStack() as undo:
            undo.callback(state._set_current_app, state._tls.current_app)
            state._set_current_app(app)
            for stack, top in ((_load("task_stack"), task), (task.request_stack, request)) if task else ():
                stack.push(top)
                undo.callback(stack.pop)
            yield

    return entered()


def behind(proxy: Any) -> Any:
    return proxy._get_current_object()


def known_task(app: Any, name: str) -> Any:
    """Unlike ``app.tasks``, it does not finalize the app."""
    return app._tasks.get(name)


def task_of(signature: Any) -> Any:
    return vars(signature).get("_type") or known_task(signature.app, signature.task)


def own_options(task: Any) -> dict[str, Any]:
    return dict(task._get_exec_options())


def checked_arguments(task: Any, args: Any, kwargs: Any) -> tuple[Any, Any]:
    """As ``apply_async`` checks and converts them. Only newer versions convert."""
    if task.typing and hasattr(task, "__header__"):
        task.__header__(*args, **kwargs)
    dump = getattr(task, "_dump_pydantic_arguments", None)
    return dump(args, kwargs) if dump else (args, kwargs)


def trace_apart(task: Any, request: dict[str, Any]) -> None:
    """Trace a request from inside another of the same task, which Celery would take for a direct call's."""
    stack = task.request_stack
    outer = [stack.pop() for _ in range(len(stack))]
    try:
        tracer = task.__trace__ or _load("build_tracer")(task.name, task, app=task.app)
        tracer(request["id"], request["args"], request["kwargs"], request)
    finally:
        for each in reversed(outer):
            stack.push(each)


def set_tracer(task: Any, tracer: object) -> None:
    task.__trace__ = tracer


def stand_in_connection(reraise: Callable[[], object]) -> SimpleNamespace:
    """All that ``send_task`` asks of a producer's connection."""
    return SimpleNamespace(_reraise_as_library_errors=reraise)


def consumer_tags(reader: Any) -> dict[str, str]:
    return dict(reader._active_tags)


def bound_queues(channel: Any, exchange: str, routing_key: str) -> list[str]:
    return list(channel._lookup(exchange, routing_key))


class RequestHooks(_Request):  # type: ignore[misc]
    """Gives names of our own to the endings that Celery's request tells only itself about."""

    def _announce_revoked(self, reason: str, terminated: bool, signum: object, expired: bool) -> None:
        self.later_revoked(reason, expired=expired)
        super()._announce_revoked(reason, terminated, signum, expired)

    def _announce_cancelled(self, *args: Any, **kwargs: Any) -> None:
        self.later_cancelled()
        super()._announce_cancelled(*args, **kwargs)

    def _retry_worker_lost(self, exc: BaseException, exc_info: Any) -> bool:
        """Only newer versions call it."""
        retry = super()._retry_worker_lost
        return bool(self.later_retry_lost(exc, self._context, lambda: retry(exc, exc_info)))

    def _success_was_stored(self) -> Any:
        """Only newer versions call it, for a task whose process is lost."""
        if found := super()._success_was_stored():
            self.later_succeeded(found.get("result"))
        return found
