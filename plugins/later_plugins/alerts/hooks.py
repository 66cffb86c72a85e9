"""``on_alert``, and calling what it registers so that no hook can harm its worker."""

from __future__ import annotations

import inspect
import logging
import os
import signal
import sys
import threading
from collections.abc import Awaitable, Callable
from contextlib import suppress
from contextvars import copy_context
from typing import NoReturn, TypeVar

from ..core.errors import ConfigurationError
from ..core.text import shown
from ..jobs.leases import leases
from .alert import Alert

log = logging.getLogger("later")

Hook = Callable[[Alert], object]
H = TypeVar("H", bound=Hook)

TIME_LIMIT = 30.0
"""Seconds for one call of a hook."""
_MOST_HUNG = 20

registered: list[Hook] = []


def on_alert(hook: H, /) -> H:
    """Have one worker of the fleet call ``hook(alert)`` for each alert."""
    try:
        inspect.signature(hook).bind(None)
    except TypeError:
        raise ConfigurationError(
            f"@on_alert goes on a function of one argument, the alert, and takes no options: not {shown(hook)}"
        ) from None
    except ValueError:  # a built-in that has no signature
        pass
    if hook not in registered:
        registered.append(hook)
    return hook


def call_here(hook: Hook, alert: Alert) -> None:
    try:
        if inspect.isawaitable(result := hook(alert)):
            import asyncio

            asyncio.run(_awaited(result))
    except (Exception, SystemExit):
        log.exception("the alert hook %s failed", _name(hook))


class Caller:
    """Calls hooks apart from the worker, each for ``TIME_LIMIT`` at most."""

    def __init__(self) -> None:
        self._children: set[int] = set()
        self._threads: dict[threading.Thread, Hook] = {}
        self._stopped = False

    def call(self, hook: Hook, alert: Alert) -> None:
        # A parent's later children would share whatever a hook opened in it. Where jobs run in this very process it
        # is the other way round: a fork would share their connections, and under gevent go on running their greenlets.
        if self._stopped:
            return
        if leases.jobs_run_here or not inspect.isbuiltin(threading.get_ident):
            self._in_thread(hook, alert)
        else:
            self._in_child(hook, alert)

    def stop(self) -> None:
        self._stopped = True
        for pid in self._children.copy():
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)

    def _in_thread(self, hook: Hook, alert: Alert) -> None:
        if list(self._threads.values()).count(hook) >= _MOST_HUNG:
            log.error("the alert hook %s is not called, since %d calls of it still hang", _name(hook), _MOST_HUNG)
            return

        def run() -> None:
            try:
                call_here(hook, alert)
            finally:
                del self._threads[thread]

        thread = threading.Thread(target=copy_context().run, args=(run,), name="later-alert-hook", daemon=True)
        self._threads[thread] = hook
        thread.start()
        thread.join(TIME_LIMIT)
        if thread.is_alive():
            log.error("the alert hook %s has not returned in %gs, and is left behind", _name(hook), TIME_LIMIT)

    def _in_child(self, hook: Hook, alert: Alert) -> None:
        _flush_streams()
        try:
            if (pid := os.fork()) == 0:
                _be_child(hook, alert)
        except OSError as error:
            log.error("no process could be started for the alert hook %s: %s", _name(hook), error)
            return
        self._children.add(pid)
        try:
            code = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
        except ChildProcessError:  # the application reaps every child
            code = 0
        self._children.discard(pid)
        if code == -signal.SIGALRM:
            log.error("the alert hook %s has not returned in %gs, and was stopped", _name(hook), TIME_LIMIT)
        elif code:
            log.error("the process of the alert hook %s ended with status %d", _name(hook), code)


def _be_child(hook: Hook, alert: Alert) -> NoReturn:
    try:
        signal.set_wakeup_fd(-1)
        for number in signal.valid_signals():
            if callable(signal.getsignal(number)) or number == signal.SIGALRM:
                stops = number in (signal.SIGINT, signal.SIGTERM)  # the worker decides when its hooks end
                signal.signal(number, signal.SIG_IGN if stops else signal.SIG_DFL)
        signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGALRM])
        signal.setitimer(signal.ITIMER_REAL, TIME_LIMIT)
        call_here(hook, alert)
        if sentry := sys.modules.get("sentry_sdk"):  # it sends from a thread, and exit handlers are the parent's
            sentry.flush()
        _flush_streams()
    finally:
        os._exit(0)


def _flush_streams() -> None:
    for stream in (sys.stdout, sys.stderr):
        with suppress(Exception):
            stream.flush()


async def _awaited(result: Awaitable[object]) -> None:
    await result


def _name(hook: Hook) -> str:
    return getattr(hook, "__qualname__", type(hook).__name__)
