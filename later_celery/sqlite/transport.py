"""The kombu transport: sleeps until it is notified, and delivers one message at a time."""

from __future__ import annotations

import logging
import sqlite3
import time
from typing import TYPE_CHECKING, Any

from kombu.transport import virtual

from later_plugins.core.durations import SECOND, milliseconds
from later_plugins.core.errors import ConfigurationError, StoreUnavailable
from later_plugins.storage.base import LONGEST_SLEEP
from later_plugins.storage.notifier import PipeListener

from . import queues
from .channel import EXCHANGE_TYPES, Channel
from .files import open_file

if TYPE_CHECKING:
    _Transport = Any
else:
    _Transport = virtual.Transport

log = logging.getLogger("later")

VISIBILITY_TIMEOUT = 30


class Transport(_Transport):  # type: ignore[misc]
    Channel = Channel
    can_parse_url = True
    driver_type = "sqlite"
    driver_name = "sqlite3"
    connection_errors = (*_Transport.connection_errors, StoreUnavailable)
    implements = _Transport.implements.extend(asynchronous=True, exchange_type=EXCHANGE_TYPES)

    def __init__(self, client: Any, **options: Any) -> None:
        super().__init__(client, **options)
        self.store = open_file(client.hostname)
        given = client.transport_options.get("visibility_timeout", VISIBILITY_TIMEOUT)
        self.visibility_timeout = milliseconds(given, "visibility_timeout")
        if self.visibility_timeout < SECOND:
            raise ConfigurationError(f"visibility_timeout={given!r} is too short to be renewed: give at least 1s")
        self._listener: PipeListener | None = None
        self._hub: Any = None
        self._alarm: Any = None
        self._alarm_due = 0.0
        self._delivered_at = 0.0
        self._turn = 0

    def driver_version(self) -> str:
        return sqlite3.sqlite_version

    def as_uri(self, uri: str, include_password: bool = False, mask: str = "**") -> str:
        return f"later+{uri}"

    def establish_connection(self) -> Any:
        with self.store.step(queues.BROKER, write=False):
            return super().establish_connection()

    def close_connection(self, connection: Any) -> None:
        super().close_connection(connection)
        if self._hub is not None:
            self.unregister_from_event_loop(connection, self._hub)
        if self._listener is not None:
            self._listener.close()
            self._listener = None

    def listen(self, queue: str) -> None:
        self._open_listener().add(queues.topic(queue))
        self.nudge()

    def ignore(self, queue: str) -> None:
        if not any(channel.consumes(queue) for channel in self.channels) and self._listener is not None:
            self._listener.discard(queues.topic(queue))
            # A client's pooled connection may never be closed, and would leave its pipe behind.
            if self._hub is None and not any(channel.consuming for channel in self.channels):
                self._listener.close()
                self._listener = None

    def nudge(self) -> None:
        """Have whoever waits on this connection look again."""
        if (listener := self._listener) is not None:
            listener.nudge()

    def drain_events(self, connection: Any, timeout: float | None = None) -> None:
        end = time.monotonic() + (float("inf") if timeout is None else timeout)
        while not self._deliver_one():
            left = end - time.monotonic()
            if left <= 0:
                raise TimeoutError("timed out")
            nap = min(left, self._nap())
            if self._listener is None:
                time.sleep(nap)
            elif not self._listener.wait(nap) and nap < left and self._is_full():
                return

    def register_with_event_loop(self, connection: Any, loop: Any) -> None:
        self._hub = loop
        loop.add_reader(self._open_listener().fileno(), self._on_notification)
        self.nudge()

    def unregister_from_event_loop(self, connection: Any, loop: Any) -> None:
        self._hub = None
        if self._alarm is not None:
            self._alarm.cancel()
            self._alarm = None
        if self._listener is not None and self._listener.fileno() in loop.readers:
            loop.remove_reader(self._listener.fileno())

    def _open_listener(self) -> PipeListener:
        self._listener = self._listener or self.store.listen("broker")
        return self._listener

    def _on_notification(self) -> None:
        if self._listener is not None:
            self._listener.wait(0)
        if self._deliver_one():
            self.nudge()  # the loop runs its timers and acknowledgements before the next message
        elif self._hub is not None:
            nap = self._nap()
            due = time.monotonic() + nap
            if self._alarm is None or due < self._alarm_due:
                if self._alarm is not None:
                    self._alarm.cancel()
                self._alarm, self._alarm_due = self._hub.call_later(nap, self._on_alarm), due

    def _on_alarm(self) -> None:
        self._alarm = None
        self.nudge()

    def _is_full(self) -> bool:
        return any(channel.full for channel in self.channels)

    def _nap(self) -> float:
        """How long to sleep without a notification.

        Celery 5.5 leaves the acknowledgements of threads and greenlets for its loop without waking it. So while
        they are all that could let a message in, the loop is given turns, at a pace that follows the tasks' length.
        """
        if not self._is_full():
            return LONGEST_SLEEP
        return min(max((time.monotonic() - self._delivered_at) / 4, 0.001), 0.1)

    def _deliver_one(self) -> bool:
        # Channels take turns, but remote control goes first, or a task could overtake its own revocation.
        for channel in sorted(self.channels, key=lambda one: (one.acknowledges, one.last_turn)):
            try:
                deliver = channel.fetch()
            except StoreUnavailable as error:
                # Reconnecting would give back the messages of the tasks that are running.
                log.warning("%s; trying again", error)
                return False
            if deliver:
                channel.last_turn = self._turn = self._turn + 1
                deliver()
                self._delivered_at = time.monotonic()
                return True
        return False
