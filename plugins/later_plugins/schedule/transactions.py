"""Jobs that wait for Django's transaction."""

from __future__ import annotations

import sys
from collections.abc import Callable
from importlib import import_module
from typing import Any

from ..core.errors import ConfigurationError, JobNotFound
from ..core.text import suggest
from ..jobs.handle import JobHandle
from ..jobs.record import Stored


def open_transaction(on_commit: object) -> Any:
    """The connection whose commit a job must wait for, or ``None`` if it can be sent now."""
    if on_commit is False or on_commit is None:
        return None
    if not isinstance(on_commit, bool | str):
        raise ConfigurationError(f"on_commit={on_commit!r} must be True, False or the alias of a database")
    conf = sys.modules.get("django.conf")
    if conf is None or not conf.settings.configured:
        raise ConfigurationError(
            "on_commit waits for a Django transaction, and Django is not set up in this process: "
            "call django.setup() first, or leave on_commit out and call defer() after your own commit"
        )
    connections = import_module("django.db").connections
    alias = on_commit.strip() if isinstance(on_commit, str) else "default"
    if alias not in list(connections):
        raise ConfigurationError(f"on_commit={on_commit!r} names none of DATABASES{suggest(alias, connections)}")
    connection = connections[alias]
    if connection.in_atomic_block:
        return connection
    # Django's own check would connect to the database, which an async view may not do.
    if not (connection.autocommit if connection.connection else connection.settings_dict["AUTOCOMMIT"]):
        raise ConfigurationError("on_commit cannot see a commit while autocommit is off: use transaction.atomic()")
    return None


class UncommittedJob(JobHandle):
    """The handle of a job that is stored when its transaction commits."""

    _stored = True
    _cancelled = False

    def send_after(self, connection: Any, submit: Callable[[], str], *, stored: bool) -> None:
        def send() -> None:
            if not self._cancelled:
                # The id changes only if another job has taken the key meanwhile, and is kept.
                vars(self).update(id=submit(), _stored=True)

        vars(self).update(_stored=stored)
        connection.on_commit(send)

    def cancel(self) -> bool:
        vars(self).update(_cancelled=True)
        return super().cancel() if self._stored else True

    def _read(self) -> Stored:
        try:
            return super()._read()
        except JobNotFound:
            if self._stored:
                raise
        why = "it was cancelled first" if self._cancelled else "its transaction is still open, or was rolled back"
        raise JobNotFound(f"job {self.id} has not been stored: {why}")

    def __eq__(self, other: object) -> bool:
        return isinstance(other, JobHandle) and other.id == self.id

    __hash__ = JobHandle.__hash__
