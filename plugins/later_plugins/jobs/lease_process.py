"""A small process that renews a worker's leases, for when a job keeps that worker's own threads from running."""

from __future__ import annotations

import io
import logging
import os
import pickle
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any

from ..core.errors import StoreUnavailable
from ..core.settings import configure, settings
from ..storage.base import Store
from ..storage.portable import pack, unpack
from .renewing import Lease, renew

log = logging.getLogger("later")

_READ_EVERY = 0.01
_RESTART_AFTER = 5.0


class LeaseProcess:
    """The worker's side. The process starts with the first lease, and each change costs one write to a pipe.

    It is spawned, since a fork would take along the worker's greenlets, sockets and memory.
    """

    def __init__(self, held: Callable[[], Iterable[Lease]]) -> None:
        self._held = held
        self._lock = threading.RLock()
        self._pid = 0
        self._pipe: int | None = None
        self._stores: set[Store] = set()
        self._next_start = 0.0

    def tell(self, lease: Lease, held: bool) -> None:
        with self._lock:
            if self._pipe is not None:
                self._send_lease(lease, held)
            elif held:
                self._start()

    def refresh(self) -> None:
        """A store may have moved to another server, and the process may have been killed."""
        with self._lock:
            for store in self._stores.copy():
                self._send_store(store)
            if self._pipe is None and self._held():
                self._start()

    def stop(self) -> None:
        with self._lock:
            if self._pipe is not None:
                self.let_go()
                with suppress(ProcessLookupError, ChildProcessError):
                    if os.waitpid(self._pid, os.WNOHANG)[0] == 0:
                        os.kill(self._pid, signal.SIGKILL)
                        os.waitpid(self._pid, 0)

    def let_go(self) -> None:
        pipe, self._pipe, self._stores = self._pipe, None, set()
        if pipe is not None:
            os.close(pipe)

    def _start(self) -> None:
        if time.monotonic() < self._next_start:
            return
        self._next_start = time.monotonic() + _RESTART_AFTER
        code = f"import sys; sys.path[:] = {sys.path!r}; import {__name__}; {__name__}.main({os.getpid()})"
        theirs, ours = os.pipe()
        try:
            self._pid = os.posix_spawn(
                sys.executable,
                [sys.executable, "-c", code],
                os.environ,
                file_actions=[(os.POSIX_SPAWN_DUP2, theirs, 0)],
                setsigmask=(signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT),  # it outlasts a warm stop
            )
        except OSError as error:
            os.close(ours)
            log.warning("no process could be started to renew leases while a job blocks this one: %s", error)
            return
        finally:
            os.close(theirs)
        self._pipe = ours
        for lease in self._held():
            self._send_lease(lease, True)

    def _send_lease(self, lease: Lease, held: bool) -> None:
        store, job_id, token = lease
        if held and store not in self._stores:
            self._send_store(store)
        self._send("hold" if held else "drop", id(store), job_id, token)

    def _send_store(self, store: Store) -> None:
        known = store in self._stores
        self._stores.add(store)
        try:
            packed = pack(store)
        except Exception as error:
            if not known:
                log.warning(_UNREACHABLE, store.location, type(error).__name__)
        else:
            self._send("store", id(store), packed, settings().lease)

    def _send(self, *message: object) -> None:
        data = pickle.dumps(message)
        try:
            while data and self._pipe is not None:
                data = data[os.write(self._pipe, data) :]
        except BrokenPipeError:
            log.warning("the process that renews this worker's leases has ended, and will be replaced")
            self.stop()


_UNREACHABLE = (
    "the client of %s cannot be copied to another process (%s), so a job that blocks this worker for a whole lease "
    "will be taken for dead: give the store as a URL, or use a pool that forks"
)


class _BatchedReader(io.FileIO):
    """Pauses before each read, so that a busy worker does not wake this process for each."""

    def readinto(self, buffer: Any) -> int:
        time.sleep(_READ_EVERY)
        return super().readinto(buffer) or 0


def main(worker_pid: int) -> None:
    import psutil

    stores: dict[int, tuple[bytes, Store]] = {}
    held: set[tuple[int, str, str]] = set()
    worker, renewed = psutil.Process(worker_pid), 0.0
    threading.Thread(target=_follow, args=(stores, held), daemon=True).start()
    while os.getppid() == worker_pid:
        time.sleep(0.1)
        if held and time.monotonic() - renewed >= settings().lease / 4_000:
            try:
                if worker.status() not in (psutil.STATUS_STOPPED, psutil.STATUS_TRACING_STOP):
                    renew((stores[key][1], job_id, token) for key, job_id, token in held.copy() if key in stores)
            except (StoreUnavailable, psutil.NoSuchProcess):
                continue
            except Exception:
                log.exception("leases were not renewed")
            renewed = time.monotonic()
    os._exit(0)


def _follow(stores: dict[int, tuple[bytes, Store]], held: set[tuple[int, str, str]]) -> None:
    changes = io.BufferedReader(_BatchedReader(0), 65_536)
    while True:
        try:
            what, key, first, second = pickle.load(changes)
        except (EOFError, pickle.UnpicklingError):
            os._exit(0)
        if what != "store":
            (held.add if what == "hold" else held.discard)((key, first, second))
        elif key not in stores or stores[key][0] != first:
            configure(lease=f"{second}ms")
            try:
                stores[key] = first, unpack(first)
            except Exception as error:
                log.warning(_UNREACHABLE, "the store", type(error).__name__)
