"""One RabbitMQ for all of pytest's processes, since a start costs as much as ten workers' do."""

import os
import threading
from contextlib import ExitStack, suppress
from multiprocessing.connection import Client, Listener

from .servers import RabbitServer


class SharedRabbit:
    """Belongs to pytest's first process, and starts the server when a test first asks for it."""

    def __init__(self):
        self._exit, self._server, self._lock = ExitStack(), None, threading.Lock()
        listener = self._exit.enter_context(Listener(authkey=(key := os.urandom(16))))
        self.contact = (listener.address, key)
        threading.Thread(target=self._serve, args=[listener], daemon=True).start()

    def close(self):
        with self._lock:
            self._exit.close()

    def _serve(self, listener):
        while True:
            with listener.accept() as connection, self._lock, suppress(BrokenPipeError):
                try:
                    self._server = self._server or self._exit.enter_context(RabbitServer())
                    reply = self._server.fresh_url()
                except Exception as error:
                    reply = AssertionError(f"RabbitMQ gave no virtual host: {error}")
                connection.send(reply)


def fresh_url(contact):
    """The URL of a new, empty virtual host."""
    RabbitServer.program()
    address, key = contact
    with Client(address, authkey=key) as connection:
        reply = connection.recv()
    if isinstance(reply, Exception):
        raise reply
    return reply
