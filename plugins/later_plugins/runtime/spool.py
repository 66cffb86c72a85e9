"""Files on this machine for what a store has yet to be told, so that it outlives the process that knew it."""

from __future__ import annotations

import hashlib
import os
import stat
import tempfile
import time
from contextlib import suppress
from pathlib import Path

from ..core.ids import nonce
from ..core.settings import settings
from ..storage.base import Store

_ANY_STORE = "any"


class Spool:
    """A file's name is its time, a nonce and the id of its store, since two stores can have one location."""

    def __init__(self, store: Store) -> None:
        self._store = store

    @property
    def folder(self) -> Path:
        name = hashlib.sha256(self._store.location.encode(errors="replace")).hexdigest()[:16]
        return Path(tempfile.gettempdir(), f"later-{os.geteuid()}-{name}")

    def add(self, text: str) -> None:
        """Raises ``OSError`` if the disk will not take it."""
        folder = self.folder
        folder.mkdir(0o700, exist_ok=True)
        _require_private(folder)
        path = folder / f"{time.time_ns():020}-{nonce()}.{self._store.known_id or _ANY_STORE}"
        draft = path.with_suffix(".draft")
        try:
            with open(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as file:
                file.write(text.encode())
            draft.rename(path)
        finally:
            draft.unlink(missing_ok=True)

    def files(self) -> list[Path]:
        """Oldest first. Those that no store has come for are deleted when a failed job would be."""
        try:
            _require_private(folder := self.folder)
            paths = sorted(folder.iterdir())
        except OSError:
            return []
        known, oldest = self._store.known_id, time.time() - settings().dead_retention / 1_000
        ours = [path for path in paths if path.suffix[1:] in (known, _ANY_STORE)]
        for path in set(paths).difference(ours):
            with suppress(OSError):
                if path.stat().st_mtime < oldest:
                    path.unlink()
        return ours


def _require_private(folder: Path) -> None:
    """Another user could have made it first, to read results or to plant them."""
    found = folder.lstat()
    if not stat.S_ISDIR(found.st_mode) or found.st_uid != os.geteuid() or found.st_mode & 0o077:
        raise PermissionError(f"{folder} is not a folder for this user alone: remove it")
