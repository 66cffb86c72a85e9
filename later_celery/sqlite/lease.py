"""A channel's hold on its unacknowledged messages and on the queues that it uses.

No step here waits for the disk: all that a power cut can undo is a delivery or an acknowledgement, and the message
is then delivered again.
"""

from __future__ import annotations

import logging
import os
import threading
from collections.abc import Sequence
from contextlib import AbstractContextManager
from typing import NamedTuple
from uuid import uuid4

from later_plugins.core.errors import StoreUnavailable
from later_plugins.storage.sqlite import SqliteStore, Step

from . import queues
from .queues import BROKER, SQL

log = logging.getLogger("later")


class Delivery(NamedTuple):
    tag: str
    queue: str
    redelivered: bool
    envelope: str


class _Declaration(NamedTuple):
    """Enough to put back a queue that was swept away while its user was frozen."""

    settings: tuple[bool, int | None]
    bindings: list[tuple[str, str, str]]


class Lease:
    """Renewed by a thread for as long as it covers anything. The store's own lock orders the threads' steps."""

    def __init__(self, store: SqliteStore, length: int) -> None:
        self.held: dict[str, int] = {}
        """The unsettled deliveries: message ids by tag."""
        self._store = store
        self._length = length
        self._id = uuid4().hex
        self._owner = os.getpid()
        self._used: dict[str, _Declaration] = {}
        self._unwritten: dict[str, tuple[int, bool]] = {}
        self._keeper: threading.Event | None = None

    def use(self, queue: str) -> None:
        with self._step() as step:
            self._renew(step)
            queues.declare(step, queue)
            step.execute(SQL.use, (queue, self._id))
            settings = step.execute(SQL.queue, (queue,)).fetchone()
            self._used[queue] = _Declaration(settings, step.execute(SQL.bindings_of_queue, (queue,)).fetchall())

    def leave(self, queue: str) -> None:
        if self._used.pop(queue, None) and self._is_ours():
            with self._step() as step:
                queues.leave(step, queue, self._id)

    def take(self, names: Sequence[str], no_ack: Sequence[str] = ()) -> Delivery | None:
        """The head of the first of these queues that has one. From one in ``no_ack``, it is gone at once."""
        with self._store.step(BROKER, write=False) as step:
            names = [queue for queue in names if step.value(SQL.any_ready, (queue,))]
        for queue in names:
            with self._step() as step:
                if not (row := step.execute(SQL.first, (queue,)).fetchone()):
                    continue
                message, redelivered, envelope = row
                tag = uuid4().hex
                if queue in no_ack:
                    step.execute(SQL.remove, (message, self._id))
                else:
                    self._renew(step)
                    step.execute(SQL.hold, (self._id, message))
            if queue not in no_ack:
                self.held[tag] = message
            return Delivery(tag, queue, bool(redelivered), envelope)
        return None

    def settle(self, tag: str, *, requeue: bool) -> None:
        """Remove a delivered message or give it back. If the file is down, the next renewal does it."""
        if (message := self.held.get(tag)) is None or not self._is_ours():
            return
        self._unwritten[tag] = (message, requeue)
        self.held.pop(tag, None)
        try:
            self._write_settled()
        except StoreUnavailable as error:
            log.warning("%s; the acknowledgement will be written when it is back", error)

    def close(self) -> None:
        """Give everything back now."""
        keeper, self._keeper = self._keeper, None
        self._used.clear()
        if keeper is None or not self._is_ours():
            return
        keeper.set()
        try:
            self._write_settled()
            with self._step() as step:
                queues.end_lease(step, self._id)
        except StoreUnavailable as error:
            log.warning("%s; unacknowledged messages will return when their lease expires", error)

    def _is_ours(self) -> bool:
        # A forked child closes the connections that it inherited, which must not touch what its parent holds.
        return os.getpid() == self._owner

    def _step(self) -> AbstractContextManager[Step]:
        return self._store.step(BROKER, durable=False)

    def _write_settled(self) -> None:
        if not self._unwritten:
            return
        with self._step() as step:
            settled = self._unwritten.copy()
            for message, requeue in settled.values():
                if requeue:
                    queues.give_back(step, message, self._id)
                else:
                    step.execute(SQL.remove, (message, self._id))
        for tag in settled:
            self._unwritten.pop(tag, None)

    def _renew(self, step: Step) -> None:
        lease = (step.now + self._length, self._id)
        if not step.execute(SQL.renew_lease, lease).rowcount:
            queues.sweep(step)
            step.execute(SQL.start_lease, lease)
            for queue, (settings, bindings) in self._used.copy().items():
                queues.declare(step, queue, *settings)
                step.executemany(SQL.bind, bindings)
                step.execute(SQL.use, (queue, self._id))
        if self._keeper is None:
            self._keeper = threading.Event()
            threading.Thread(target=self._keep, args=(self._keeper, step.now), name="later-lease", daemon=True).start()

    def _keep(self, closed: threading.Event, last: int) -> None:
        while not closed.wait(self._length / 3_000):
            try:
                self._write_settled()
                with self._step() as step:
                    if closed.is_set():
                        return
                    if not (self._used or step.value(SQL.held, (self._id,))):
                        queues.end_lease(step, self._id)
                        self._keeper = None
                        return
                    self._renew(step)
                    # After a suspend or an outage everybody is late, and the others get a turn to renew too.
                    if step.now - last < self._length:
                        queues.sweep(step)
                    last = step.now
            except Exception as error:
                log.warning("could not renew the broker's lease: %s", error)
