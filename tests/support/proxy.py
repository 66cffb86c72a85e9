"""A loopback TCP proxy in front of a test's own Redis, which can cut connections, and lose or delay replies."""

import selectors
import socket
import threading
import time
from contextlib import suppress

from .servers import free_port

_TIMED_OUT = (b"*-1\r\n", b"_\r\n")
"""The empty reply to a blocking pop, which is not worth losing."""


class Proxy:
    def __init__(self, server, delay=0):
        self.port, self._server, self._delay = free_port(), server, delay
        self.lost = 0
        """How many replies have been lost."""
        self._chooses = None
        self._links = set()
        self._listener = socket.create_server(("127.0.0.1", self.port), backlog=128)

    def fresh_url(self):
        return f"redis://127.0.0.1:{self.port}/0"

    def cut(self):
        """Drop every connection, and return how many there were."""
        links = list(self._links)
        for client in links:
            with suppress(OSError):
                client.shutdown(socket.SHUT_RDWR)
        return len(links)

    def lead_to(self, server):
        """Send new connections to another server, as a DNS name does after a failover. Old ones stay where they are."""
        self._server = server

    def lose_replies(self, chooses):
        """Redis carries out each request that ``chooses`` picks, and its client sees only a dropped connection."""
        self._chooses = chooses

    def __enter__(self):
        threading.Thread(target=self._accept, daemon=True).start()
        return self

    def __exit__(self, *_):
        with suppress(OSError):
            self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()
        self.cut()

    def _accept(self):
        with suppress(OSError):
            while True:
                threading.Thread(target=self._serve, args=[self._listener.accept()[0]], daemon=True).start()

    def _serve(self, client):
        self._links.add(client)
        with suppress(OSError), client, socket.create_connection(("127.0.0.1", self._server.port)) as upstream:
            self._relay(client, upstream)
        self._links.discard(client)

    def _relay(self, client, upstream):
        doomed = False
        with selectors.DefaultSelector() as selector:
            for source, target in ((client, upstream), (upstream, client)):
                source.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                selector.register(source, selectors.EVENT_READ, target)
            while True:
                for key, _ in selector.select():
                    if not (data := key.fileobj.recv(1 << 16)):
                        return
                    if key.fileobj is client:
                        chooses = self._chooses
                        doomed = doomed or bool(chooses and chooses(data))
                    elif doomed and data in _TIMED_OUT:
                        doomed = False
                    elif doomed:
                        self.lost += 1
                        return
                    elif self._delay:
                        time.sleep(self._delay)
                    key.data.sendall(data)
