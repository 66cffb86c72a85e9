"""Sends a call as ``apply_async`` does, through all that the application and its tools add, and keeps the message."""

from __future__ import annotations

from contextvars import ContextVar
from numbers import Real
from typing import Any

from later_plugins.core.calls import Call

from .capturing_producer import CapturingProducer
from .internals import checked_arguments, maybe_list, own_options
from .options import options_of, sending_overrides

_POSITIONS = ("args", "kwargs", "countdown", "eta", "group_id", "group_index", "expires")
"""The parameters of ``create_task_message`` that follow the id and the name."""


class CallCapture(CapturingProducer):
    """Also knows which times were given in seconds, of which a message holds only the resulting dates."""

    def __init__(self, app: Any, call: Call, job_id: str) -> None:
        super().__init__(app)
        self._call, self._job_id = call, job_id
        self._seconds: dict[tuple[str, str], float] = {}

    def awaits(self, name: str, task_id: str | None) -> bool:
        return task_id == self._job_id or (self.envelope is None and name == self._call.task)

    def note_times(self, headers: dict[str, Any], countdown: object, expires: object) -> None:
        for header, seconds in (("eta", countdown or None), ("expires", expires)):
            if isinstance(seconds, Real):
                self._seconds[header, headers[header]] = max(float(seconds), 0)

    def seconds(self, header: str) -> float | None:
        """For ``eta`` or ``expires``, unless a signal's handler has changed that header since."""
        return self._seconds.get((header, self.fields.get(header) or ""))


_active: ContextVar[CallCapture | None] = ContextVar("later_capture", default=None)


def send(app: Any, call: Call, job_id: str) -> CallCapture:
    task, args, kwargs = call.target, call.args, dict(call.kwargs)
    capture, options = CallCapture(app, call, job_id), options_of(app, call) | {"task_id": job_id}
    _tap(app.amqp)
    token = _active.set(capture)
    try:
        if call.purpose == "check":
            _check(app, capture, call, options)
        elif not app.conf.task_always_eager:
            # A task's result lists the children that it sent, which for a batch could be millions.
            options = {"add_to_parent": False, **options, "producer": capture}
            if task is None:
                app.send_task(call.task, args, kwargs, **options)
            else:
                task.apply_async(args, kwargs, **options)
        elif task is None:
            _build(app, capture, call, args, kwargs, options)
        else:
            _not_running(app, capture, call).apply_async(args, kwargs, producer=capture, **options)
    finally:
        _active.reset(token)
    return capture


def _tap(amqp: Any) -> None:
    """Watch the two steps that every message of the app takes. Those of no call pass through as they are."""
    if "later_tapped" in vars(amqp):
        return
    create, publish = amqp.create_task_message, amqp.send_task_message

    def create_task_message(task_id: str, name: str, *args: Any, **options: Any) -> Any:
        if not ((capture := _active.get()) and capture.awaits(name, task_id)):
            return create(task_id, name, *args, **options)
        given = dict(zip(_POSITIONS, args, strict=False)) | options
        if not given.get("kwargs"):
            options.setdefault("kwargsrepr", "{}")  # Celery is slow to work that out
        # Only protocol 2 lets a stored message take another id without its body being opened.
        message = (amqp.as_task_v2 if create == amqp.as_task_v1 else create)(task_id, name, *args, **options)
        capture.note_times(message.headers, given.get("countdown"), given.get("expires"))
        return message

    def send_task_message(producer: Any, name: str, message: Any, *args: Any, **options: Any) -> Any:
        if (capture := _active.get()) and capture.awaits(name, message.headers.get("id")):
            producer = capture  # an override may not have passed it on
        return publish(producer, name, message, *args, **options)

    vars(amqp).update(create_task_message=create_task_message, send_task_message=send_task_message, later_tapped=True)


def _not_running(app: Any, capture: CapturingProducer, call: Call) -> Any:
    """A copy of an eager task, whose ``apply_async`` ends in a message instead of a run."""

    def apply(args: Any = None, kwargs: Any = None, **options: Any) -> Any:
        _build(app, capture, call, args, kwargs, options)
        return call.target.AsyncResult(options["task_id"])

    task = object.__new__(type(call.target))
    vars(task).update(vars(call.target), apply=apply)
    return task


def _check(app: Any, capture: CapturingProducer, call: Call, options: dict[str, Any]) -> None:
    """Finds what is wrong with a call, and its queue, without running any hook."""
    task, args, kwargs = call.target, call.args, dict(call.kwargs)
    if task is not None:
        options = own_options(task) | options
    if sending_overrides(app, task):  # only they know what the arguments become
        args, kwargs = (), {}
    elif task is not None:
        args, kwargs = checked_arguments(task, args, kwargs)
    _build(app, capture, call, args, kwargs, options)


def _build(app: Any, capture: CapturingProducer, call: Call, args: Any, kwargs: Any, given: dict[str, Any]) -> None:
    """Makes the message with neither ``send_task`` nor the publish signals."""
    options = {name: value for name, value in given.items() if value is not None}
    options = app.amqp.router.route(options, call.task, call.args, dict(call.kwargs), call.target)
    links = {"callbacks": maybe_list(options.get("link")), "errbacks": maybe_list(options.get("link_error"))}
    message = app.amqp.create_task_message(options.pop("task_id"), call.task, args, kwargs, **links, **options)
    queue = options.get("queue") or app.amqp.default_queue
    exchange, key = options.get("exchange"), options.get("routing_key")
    if not (exchange and key) and getattr(queue.exchange, "type", "direct") == "direct":
        exchange, key = "", queue.name
    capture.publish(
        message.body,
        headers=message.headers | options.get("headers", {}),
        serializer=options.get("serializer") or app.conf.task_serializer,
        exchange=queue.exchange if exchange is None else exchange,
        routing_key=key or queue.routing_key,
        declare=[queue],
        priority=options.get("priority"),
    )
