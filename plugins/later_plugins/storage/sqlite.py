"""The SQLite store: one file in WAL mode, and one write transaction a step."""

from __future__ import annotations

import os
import sqlite3
import threading
import time
import weakref
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from ..core.errors import ConfigurationError, StoreUnavailable
from .base import Store, retry_timeout
from .forks import forks
from .notifier import Notifier, PipeListener
from .sql import Schema

Parameters = Sequence[Any] | Mapping[str, Any]

_META = Schema("meta", Path(__file__).parent / "migrations")
# SQLite's own handler backs off to 100 ms, which starves a writer under load. So it gets a short turn, repeatedly.
_BUSY_TURN = 0.003
_LEAST_TIMEOUT = 1.0
_OLDEST = (3, 31)  # the first to read a JSON array from its end
_PAGE_SIZE = 2_048  # of a new file: most steps change a few bytes on each of a few pages, and write them whole
_OUTAGES = (
    "database is locked",
    "database or disk is full",
    "disk I/O error",
    "unable to open",
    "attempt to write a readonly",
    "locking protocol",
)
UPGRADING = {"jobs": 3, "rooms": 2}
"""The versions at which these components wait while the rows of format 1 are moved."""
_creating = threading.Lock()
_stores: weakref.WeakSet[SqliteStore] = weakref.WeakSet()


def _close_all() -> None:
    # A child would inherit SQLite's belief that it holds the parent's file locks.
    for store in list(_stores):
        store.close()


forks.before.append(_close_all)


def _create(path: Path) -> None:
    """Make a missing file for its owner alone. SQLite gives its other files the same mode, and reports any failure."""
    # Closing a file drops all of the process's locks on it, so no other thread may open it meanwhile.
    with _creating, suppress(OSError):
        os.close(os.open(path, os.O_CREAT | os.O_EXCL | os.O_WRONLY, 0o600))


def jobs_version(connection: sqlite3.Connection) -> int:
    found = connection.execute("SELECT version FROM later_formats WHERE component = 'jobs'").fetchall()
    return int(found[0][0]) if found else 0


def is_old(connection: sqlite3.Connection) -> bool:
    """Whether the file is in format 1, or on its way from there."""
    return 0 < jobs_version(connection) <= UPGRADING["jobs"]


class Step:
    """An open transaction, with the time at which it got the file."""

    def __init__(self, connection: sqlite3.Connection, now: int) -> None:
        self.connection = connection
        self.execute = connection.execute
        self.executemany = connection.executemany
        self.now = now
        self.topics: set[str] = set()

    def value(self, query: str, parameters: Parameters = ()) -> Any:
        """The first column of the first row, or ``None``."""
        rows = self.execute(query, parameters).fetchall()
        return rows[0][0] if rows else None

    def column(self, query: str, parameters: Parameters = ()) -> list[Any]:
        return [row[0] for row in self.execute(query, parameters)]

    def get(self, name: str) -> Any:
        return self.value("SELECT value FROM later_meta WHERE name = ?", (name,))

    def set(self, name: str, value: object) -> None:
        self.execute(
            "INSERT INTO later_meta VALUES (?, ?) ON CONFLICT (name) DO UPDATE SET value = excluded.value",
            (name, value),
        )

    def notify(self, topic: str) -> None:
        """Wake the topic's listeners once this step has committed."""
        self.topics.add(topic)


class SqliteStore(Store):
    kind = "sqlite"
    synchronous = "FULL"

    def __init__(self, path: Path) -> None:
        super().__init__()
        self.path = path.expanduser().resolve()
        self.address = self.location = f"sqlite:///{self.path}"
        self._notifier = Notifier(self.path)
        self._lock = threading.RLock()
        self._connection: sqlite3.Connection | None = None
        self._durable: bool | None = None
        self._migrated: set[Schema] = set()
        self._accepted: dict[tuple[Schema, ...], object] = {}
        self._up_to_date = False
        with forks.kept_out():
            _stores.add(self)

    def __del__(self) -> None:
        # Left to the garbage collector, the connection could still be open at a fork.
        if connection := getattr(self, "_connection", None):
            connection.close()

    @contextmanager
    def step(self, *schemas: Schema, write: bool = True, durable: bool = True) -> Iterator[Step]:
        """One atomic step on the tables of ``schemas``. With ``write=False``, a snapshot that blocks no writer.

        With ``durable=False`` the commit does not wait for the disk. It survives the death of any process, and a
        power cut undoes it, whole, unless a durable step has followed.
        """
        if not self._up_to_date and any(schema.component in UPGRADING for schema in schemas):
            self._upgrade_if_old()
        began, seconds = time.monotonic(), max(retry_timeout.get(), _LEAST_TIMEOUT)
        with forks.kept_out():
            if not self._lock.acquire(timeout=min(seconds, threading.TIMEOUT_MAX)):
                raise StoreUnavailable(f"the store {self.location} is unavailable: it is locked by another thread")
            try:
                with self._begin(schemas, write, durable, began + seconds) as connection:  # commits or rolls back
                    self._refuse_newer(connection, schemas)
                    step = Step(connection, self.now())
                    yield step
            except sqlite3.DatabaseError as error:
                self._raise_as_ours(error)
                raise
            finally:
                self._lock.release()
        if step.topics:
            self._notifier.notify(*step.topics)

    def identify(self) -> str:
        if not self._up_to_date:
            self._upgrade_if_old()
        with self.step() as step:
            self.upgraded = bool(step.get("upgraded"))
            if (found := step.get("id")) is None:
                step.set("id", found := self.new_id())
                step.set("created", step.now)
            created = step.get("created") or 0
        self._created, self._id = int(created), str(found)
        return self._id

    def now(self) -> int:
        return self.clock() if self.clock else time.time_ns() // 1_000_000

    def notify(self, topic: str) -> None:
        self._notifier.notify(topic)

    def listen(self, topic: str) -> PipeListener:
        return self._notifier.listen(topic)

    def close(self) -> None:
        with self._lock:
            if self._connection is not None:
                self._connection.close()
                self._connection = None

    def _refuse_newer(self, connection: sqlite3.Connection, schemas: tuple[Schema, ...]) -> None:
        """Versions only rise, so none has changed while their sum has not."""
        [total] = connection.execute("SELECT sum(version) FROM later_formats").fetchall()
        if self._accepted.get(schemas) != total:
            versions = dict(connection.execute("SELECT component, version FROM later_formats"))
            for schema in (_META, *schemas):
                schema.refuse_newer(versions.get(schema.component, 0), self.location)
            self._accepted[schemas] = total

    def _raise_as_ours(self, error: sqlite3.DatabaseError) -> None:
        if "not a database" in str(error):
            raise ConfigurationError(f"{self.path} is not a SQLite database") from error
        if str(error).startswith(_OUTAGES):
            raise StoreUnavailable(f"the store {self.location} is unavailable: {error}") from error

    def _upgrade_if_old(self) -> None:
        with self.step(write=False) as step:
            old = is_old(step.connection)
        if old:
            self._upgrade()

    def _migrate(self, schemas: Sequence[Schema], give_up: float) -> None:
        due = [schema for schema in (_META, *schemas) if schema not in self._migrated]
        with self._lead("BEGIN IMMEDIATE", give_up, durable=True) as connection:
            for schema in due:
                if schema.component in UPGRADING and is_old(connection):  # made by an old process a moment ago
                    raise StoreUnavailable(f"the store {self.location} is unavailable: it has yet to be upgraded")
                schema.migrate(connection, self.location)
        self._migrated.update(due)
        self._up_to_date = self._up_to_date or any(schema.component == "jobs" for schema in due)

    def _begin(self, schemas: Sequence[Schema], write: bool, durable: bool, give_up: float) -> sqlite3.Connection:
        if not (self._migrated and self._migrated.issuperset(schemas)):
            self._migrate(schemas, give_up)
        if write:
            return self._lead("BEGIN IMMEDIATE", give_up, durable=durable)
        return self._lead("BEGIN", give_up, snapshot=True)

    def _lead(
        self, statement: str, give_up: float, *, durable: bool | None = None, snapshot: bool = False
    ) -> sqlite3.Connection:
        """Begin a transaction, waiting for a file that is locked."""
        if self._connection is not None and self._connection.in_transaction:
            raise RuntimeError(f"a step on {self.location} was started inside another")
        while True:
            try:
                connection = self._connection = self._connection or self._connect()
                if durable is not None and durable is not self._durable:
                    self._durable = None
                    connection.execute(f"PRAGMA synchronous = {self.synchronous if durable else 'NORMAL'}")
                    self._durable = durable
                connection.execute(statement)
                if snapshot:
                    connection.execute("PRAGMA schema_version").fetchall()  # takes it now
                return connection
            except BaseException as error:
                if self._connection is not None:
                    self._connection.rollback()
                locked = isinstance(error, sqlite3.OperationalError) and "lock" in str(error)
                if not locked or time.monotonic() >= give_up:
                    raise
                time.sleep(0.0005)

    def _connect(self) -> sqlite3.Connection:
        if not self.path.parent.is_dir():
            raise ConfigurationError(f"cannot keep a store at {self.path}: the folder does not exist")
        if sqlite3.sqlite_version_info < _OLDEST:
            raise ConfigurationError(
                f"this Python has SQLite {sqlite3.sqlite_version}, and the store needs {_OLDEST[0]}.{_OLDEST[1]} "
                "or newer: upgrade SQLite, or use Redis"
            )
        _create(self.path)
        connection = sqlite3.connect(
            self.path, timeout=_BUSY_TURN, isolation_level=None, check_same_thread=False, cached_statements=512
        )
        try:
            connection.execute(f"PRAGMA page_size = {_PAGE_SIZE}")
            connection.execute("PRAGMA fullfsync = ON")  # on macOS a plain fsync stops at the drive's cache
            connection.execute("PRAGMA journal_mode = WAL").fetchall()
            connection.execute(f"PRAGMA synchronous = {self.synchronous}")
        except BaseException:
            connection.close()
            raise
        self._durable = True
        return connection
