"""A process that runs jobs, one at a time."""

from __future__ import annotations

import io
import logging
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import Any, NoReturn

from ..core.durations import describe
from ..core.errors import Failure, StoreUnavailable
from ..core.host_api import ROOMS
from ..jobs.attempts import Completion
from ..jobs.takings import ready_topic
from ..runtime.outages import LOOK_EVERY, store_link
from ..runtime.runtime import WorkerRuntime
from ..runtime.taking import TakenJob
from ..runtime.tracing import flush_spans
from ..storage.base import Listener
from . import templates
from .host import host
from .runner import Runner, failed
from .slot import Holding, Slot
from .templates import Template

log = logging.getLogger("later.worker")

STOP_SIGNALS = (signal.SIGTERM, signal.SIGINT)
SPENT = 75
"""The exit status of a child that a timeout has broken into. Its state is in doubt, so it is replaced."""


class JobTimeout(BaseException):
    """Not an ``Exception``, so that a job's own error handling does not swallow it."""


def overran(timeout: int | None) -> str:
    return f"the job ran for more than {describe(timeout or 0)}"


class Child(Runner):
    def __init__(self, slot: Slot, queues: Sequence[str], idle_sleep: float, limited: Connection) -> None:
        """It sleeps ``idle_sleep`` seconds unless notified, and sends its limited tasks' names to ``limited``."""
        super().__init__(WorkerRuntime(host), queues, idle_sleep)
        self._slot, self._limited = slot, limited
        self._supervisor = self._pid = os.getpid()
        self._functions: dict[str, Callable[..., Any]] = {}
        self._spent = False

    def main(self) -> NoReturn:
        """Exits without waiting for threads that jobs have left behind."""
        status = 1
        try:
            self._set_up()
            self._work()
            flush_spans()
            status = SPENT if self._spent else 0
        except SystemExit as leaving:
            status = leaving.code if isinstance(leaving.code, int) else int(leaving.code is not None)
        except BaseException:
            log.exception("this child cannot go on")
        finally:
            for stream in (sys.stdout, sys.stderr):
                with suppress(OSError, ValueError):
                    stream.flush()
            os._exit(status)

    def find(self, task: str) -> Callable[..., Any]:
        if task not in self._functions:
            self._functions[task] = super().find(task)
            if hasattr(self._functions[task], ROOMS):
                self._limited.send_bytes(task.encode())
        return self._functions[task]

    def perform(self, task: str, template: Template, function: Callable[..., Any], args: Sequence[Any]) -> Any:
        try:
            if template.timeout:
                self._arm(template.timeout)
            return super().perform(task, template, function, args)
        finally:
            if template.timeout:
                signal.setitimer(signal.ITIMER_REAL, 0)
                self._slot.deadline = 0

    def interrupts(self, error: BaseException) -> bool:
        return os.getpid() != self._pid

    def _arm(self, timeout: int) -> None:
        def time_out(*_: object) -> None:
            self._spent = True
            raise JobTimeout(overran(timeout))

        signal.signal(signal.SIGALRM, time_out)
        self._slot.deadline = time.monotonic() + timeout / 1_000
        signal.setitimer(signal.ITIMER_REAL, min(timeout / 1_000, 10**8))  # the most that every system takes

    def _set_up(self) -> None:
        # In a group of its own, Ctrl-C does not reach a job's subprocesses, and a kill reaches them all.
        os.setpgid(0, 0)
        self._pid = os.getpid()
        for number in STOP_SIGNALS:
            signal.signal(number, lambda *_: setattr(self._slot, "stop", True))
        if isinstance(sys.stdout, io.TextIOWrapper):  # what a job prints must not wait in a buffer for a kill
            sys.stdout.reconfigure(line_buffering=True)
        os.register_at_fork(after_in_child=_restore_signals)
        threading.Thread(target=self._follow_supervisor, name="later-lifeline", daemon=True).start()

    def _follow_supervisor(self) -> None:
        """Nobody could stop an orphan or enforce its timeouts, so it ends with its supervisor."""
        while os.getppid() == self._supervisor:
            time.sleep(0.25)
        os.killpg(0, signal.SIGKILL)

    def _work(self) -> None:
        slot, done, store = self._slot, list[Completion](), self.runtime.store
        listener: Listener | None = None
        while not (slot.stop or self._spent):
            try:
                listener = listener or store_link(store).ask(lambda: store.listen(ready_topic(host.broker)))
                looked, slot.taking = time.monotonic(), self.taker.token.encode()
                taken, done = self.take(done), []
            except StoreUnavailable:
                slot.hold(None)
                slot.idle, done = 0, []
                time.sleep(LOOK_EVERY)
                continue
            if taken:
                slot.idle = 0
                done = self._run_held(taken)
                slot.worked = time.monotonic()
            else:
                slot.hold(None)
                wait = self.taker.wait(self.queues)
                slot.idle = looked if wait else 0
                listener.wait(wait)
        self.settle(done)
        slot.hold(None)
        if listener:
            listener.close()

    def _run_held(self, taken: TakenJob) -> list[Completion]:
        job, start = taken
        assert start, "only a broker can hold a job, or need to be told of its end"
        try:
            template = templates.loads(job.payload)
        except (ValueError, TypeError, AttributeError) as error:
            failure = Failure("SerializationError", f"the job's stored call cannot be read: {error!r}")
            self.settle([failed(job.ticket.id, start.token, f"{job.task}[{job.ticket.id}]", failure, None)])
            return []
        retry_in = template.retry_in(job.retried) if template.timeout else None
        self._slot.hold(Holding(job.ticket.id, start.token, job.task, template.timeout, retry_in))
        completion = self.run(job, start, template)
        if os.getpid() != self._pid:  # the job forked, and its copy must not go on as a second worker
            sys.exit(0)
        if completion and not self._slot.note(completion):  # only a plain success can wait for the next taking
            self.settle([completion])
            return []
        return [completion] if completion else []


def _restore_signals() -> None:
    """A process that a job forks must end when it is told to, as a pool's ``terminate`` expects."""
    for number in STOP_SIGNALS:
        signal.signal(number, signal.SIG_DFL)
