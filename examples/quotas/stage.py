"""What these examples stand on: a mock provider that enforces its quotas, and real workers on a scratch file."""

import json
import os
import subprocess
import sys
import tempfile
import threading
import time
import urllib.error
import urllib.request
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

if "EXAMPLE_DB" not in os.environ:  # the workers inherit it
    _scratch = tempfile.TemporaryDirectory()
    os.environ["EXAMPLE_DB"] = f"{_scratch.name}/example.sqlite3"
BROKER = f"later+sqlite:///{os.environ['EXAMPLE_DB']}"


@dataclass
class Quota:
    """So much in any ``period`` seconds."""

    amount: int
    period: float
    spent: list[tuple[float, int]] = field(default_factory=list)

    def has_room_for(self, cost: int) -> bool:
        since = time.monotonic() - self.period
        return cost + sum(amount for moment, amount in self.spent if moment > since) <= self.amount

    def spend(self, cost: int) -> None:
        self.spent.append((time.monotonic(), cost))


@dataclass
class Reply:
    status: int
    retry_after: str | None
    body: Any


class Provider(ThreadingHTTPServer):
    """Serves ``answer(request)``, or 429 where that gives ``None``."""

    request_queue_size = 128

    def __init__(self, answer: Callable[[Any], Any]) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.answer, self.lock, self.refused = answer, threading.Lock(), 0


class _Handler(BaseHTTPRequestHandler):
    server: Provider

    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        with self.server.lock:
            body = self.server.answer(request)
            self.server.refused += body is None
        self.send_response(429 if body is None else 200)
        self.send_header("Retry-After", "1")
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *_: object) -> None:
        pass


def post(**request: Any) -> Reply:
    try:
        response = urllib.request.urlopen(os.environ["EXAMPLE_API"], json.dumps(request).encode())
    except urllib.error.HTTPError as error:
        response = error
    with response:
        return Reply(response.status, response.headers["Retry-After"], json.load(response))


@contextmanager
def stage(app: Any, answer: Callable[[Any], Any]) -> Iterator[Provider]:
    """Runs the provider, and two workers of the module that ``app`` is named after."""
    with Provider(answer) as provider:
        threading.Thread(target=provider.serve_forever, daemon=True).start()
        os.environ["EXAMPLE_API"] = f"http://127.0.0.1:{provider.server_port}"
        command = [sys.executable, "-m", "celery", "-A", app.main, "worker", "-P", "threads", "-c", "4", "-n"]
        here = Path(__file__).parent
        workers = [subprocess.Popen([*command, name], cwd=here, stdout=subprocess.DEVNULL) for name in ("one", "two")]
        try:
            while len(app.control.ping(timeout=0.3)) < 2:
                if any(worker.poll() is not None for worker in workers):
                    sys.exit("a worker did not start")
            yield provider
        finally:
            for worker in workers:
                worker.terminate()
            for worker in workers:
                worker.wait()
            provider.shutdown()
