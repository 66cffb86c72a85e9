"""Wake-ups between the processes that share a SQLite file, which has none of its own.

Each listener reads a named pipe in a folder beside the file, and ringing writes a byte to each pipe of the topic.
"""

from __future__ import annotations

import errno
import hashlib
import os
import selectors
from contextlib import suppress
from pathlib import Path
from uuid import uuid4


def _stem(topic: str) -> str:
    return hashlib.blake2s(topic.encode(), digest_size=8).hexdigest()


class Bells:
    def __init__(self, database: Path) -> None:
        self._folder = f"{database}-bells"

    def listen(self, topic: str) -> Bell:
        os.makedirs(self._folder, exist_ok=True)
        return Bell(self._folder, f"{_stem(topic)}.{uuid4().hex}")

    def ring(self, topic: str) -> None:
        stem = _stem(topic)
        with suppress(OSError):  # a missed ring only costs its listeners a second
            for name in os.listdir(self._folder):
                if name.startswith(stem):
                    with suppress(OSError):
                        self._ring(os.path.join(self._folder, name))

    @staticmethod
    def _ring(path: str) -> None:
        try:
            pipe = os.open(path, os.O_WRONLY | os.O_NONBLOCK | os.O_NOFOLLOW)
        except OSError as error:
            if error.errno == errno.ENXIO:  # its listener died
                os.unlink(path)
            return
        try:
            os.write(pipe, b".")
        finally:
            os.close(pipe)


class Bell:
    def __init__(self, folder: str, name: str) -> None:
        self._path = os.path.join(folder, name)
        # Under its final name a pipe with no reader would be taken for a dead listener's.
        unready = os.path.join(folder, f".{name}")
        os.mkfifo(unready)
        self._pipe = os.open(unready, os.O_RDWR | os.O_NONBLOCK)
        os.rename(unready, self._path)

    def fileno(self) -> int:
        return self._pipe

    def wait(self, timeout: float) -> bool:
        with selectors.DefaultSelector() as selector:
            selector.register(self._pipe, selectors.EVENT_READ)
            rung = bool(selector.select(timeout))
        with suppress(BlockingIOError):
            os.read(self._pipe, 65_536)
        return rung

    def close(self) -> None:
        with suppress(FileNotFoundError):
            os.unlink(self._path)
        os.close(self._pipe)
