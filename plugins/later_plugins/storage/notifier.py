"""Wake-ups between the processes that share a SQLite file, which has none of its own.

Each listener reads a named pipe in a folder beside the file, and ``notify`` writes a byte to each pipe of the topic.
"""

from __future__ import annotations

import errno
import hashlib
import os
import selectors
import time
from contextlib import ExitStack, suppress
from pathlib import Path
from uuid import uuid4

from .base import Polling

_SETTLED = 2_000_000_000
"""A file system's times can be so many nanoseconds coarse, and a change that soon after another may not show."""


def _stem(topic: str) -> str:
    return hashlib.blake2s(topic.encode(), digest_size=8).hexdigest()


class Notifier:
    def __init__(self, database: Path) -> None:
        self._folder = f"{database}-bells"
        self._tidied = False
        self._listing: tuple[int, list[str]] = (-1, [])

    def listen(self, topic: str) -> PipeListener:
        if not self._tidied:
            # A dead listener's topic may never be notified again, so each process tries every pipe once.
            self._tidied = True
            self._write_to_all(self._pipes(), b"")
        return PipeListener(self._folder, topic)

    def notify(self, *topics: str) -> None:
        if pipes := self._pipes():
            stems = tuple(map(_stem, topics))
            self._write_to_all([name for name in pipes if name.startswith(stems)], b".")

    # A missed notification only costs its listeners a second, so errors are passed over.

    def _pipes(self) -> list[str]:
        """The folder is listed again only if it has changed."""
        try:
            changed, (listed, pipes) = os.stat(self._folder).st_mtime_ns, self._listing
            if changed != listed:
                settled = time.time_ns() - changed > _SETTLED
                pipes = [name for name in os.listdir(self._folder) if not name.startswith(".")]
                self._listing = (changed if settled else -1, pipes)
        except OSError:
            return []
        return pipes

    def _write_to_all(self, pipes: list[str], data: bytes) -> None:
        for name in pipes:
            with suppress(OSError):
                self._write(os.path.join(self._folder, name), data)

    @staticmethod
    def _write(path: str, data: bytes) -> None:
        try:
            pipe = os.open(path, os.O_WRONLY | os.O_NONBLOCK | os.O_NOFOLLOW)
        except OSError as error:
            if error.errno == errno.ENXIO:  # its listener died
                os.unlink(path)
            return
        try:
            os.write(pipe, data)
        finally:
            os.close(pipe)


class PipeListener:
    """One pipe, with a name in the folder for each topic that it hears. Where it can have none, it polls."""

    def __init__(self, folder: str, topic: str) -> None:
        self._folder = folder
        self._name = uuid4().hex
        self._owner = os.getpid()
        self._first = self._path(topic)
        self._paths: set[str] = set()
        self._polling = Polling()
        self.refusal: str | None = None
        """Why it polls, if it does."""
        try:
            self._pipe = self._inlet = self._open_named()
        except OSError as error:
            self.refusal = str(error)
            self._pipe, self._inlet = os.pipe()  # an event loop still needs something to watch and to nudge
            os.set_blocking(self._pipe, False)
            os.set_blocking(self._inlet, False)

    def _open_named(self) -> int:
        os.makedirs(self._folder, exist_ok=True)
        # Under its final name a pipe with no reader would be taken for a dead listener's.
        unready = os.path.join(self._folder, f".{self._name}")
        os.mkfifo(unready)
        with ExitStack() as undo:
            undo.callback(os.unlink, unready)
            pipe = os.open(unready, os.O_RDWR | os.O_NONBLOCK)
            undo.callback(os.close, pipe)
            os.rename(unready, self._first)
            undo.pop_all()
        self._paths.add(self._first)
        return pipe

    def _path(self, topic: str) -> str:
        return os.path.join(self._folder, f"{_stem(topic)}.{self._name}")

    def add(self, topic: str) -> None:
        """Hear one more topic."""
        if (path := self._path(topic)) not in self._paths:
            try:
                os.link(self._first, path)
                self._paths.add(path)
            except OSError as error:
                self.refusal = self.refusal or str(error)

    def discard(self, topic: str) -> None:
        """Stop hearing a topic that was added."""
        self._unlink(self._path(topic))

    def fileno(self) -> int:
        return self._pipe

    def nudge(self) -> None:
        """Wake this listener alone."""
        with suppress(OSError):  # full, and so already notified, or closed
            os.write(self._inlet, b".")

    def wait(self, timeout: float) -> bool:
        return self._polling.wait(timeout, self._sleep) if self.refusal else self._sleep(timeout)

    def _sleep(self, timeout: float) -> bool:
        if timeout > 0:
            with selectors.DefaultSelector() as selector:
                selector.register(self._pipe, selectors.EVENT_READ)
                selector.select(timeout)
        try:
            return bool(os.read(self._pipe, 65_536))
        except BlockingIOError:
            return False

    def close(self) -> None:
        for path in list(self._paths):
            self._unlink(path)
        ends, self._pipe, self._inlet = {self._pipe, self._inlet} - {-1}, -1, -1
        for end in ends:
            os.close(end)

    def _unlink(self, path: str) -> None:
        self._paths.discard(path)
        if os.getpid() == self._owner:  # a forked child must not deafen its parent
            with suppress(OSError):
                os.unlink(path)
