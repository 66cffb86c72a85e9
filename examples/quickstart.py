"""Two Celery workers share one rate limit, with no server: ``python examples/quickstart.py``.

A local API allows 10 calls a second and answers 429 above that. A batch calls it 50 times.
"""

import json
import os
import subprocess
import sys
import tempfile
import threading
import time
import urllib.error
import urllib.request
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from celery import Celery

from later_celery import Batch, BatchResults, RetryAfter, call, waiting_room

if __name__ == "__main__":  # the workers inherit the path
    scratch = tempfile.TemporaryDirectory()
    os.environ["QUICKSTART_DB"] = f"{scratch.name}/quickstart.sqlite3"

app = Celery("quickstart", broker=f"later+sqlite:///{os.environ['QUICKSTART_DB']}")


@app.task
@waiting_room(times=10, period=1.1)  # the extra tenth covers a request's way to the API
def fetch_stars(api: str, repo: int) -> int:
    try:
        with urllib.request.urlopen(f"{api}/{repo}") as reply:
            return json.load(reply)["stars"]
    except urllib.error.HTTPError as error:
        if error.code == 429:
            raise RetryAfter(error.headers["Retry-After"]) from error
        raise


class Api(ThreadingHTTPServer):
    request_queue_size = 64

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.lock, self.served, self.refused = threading.Lock(), [], 0

    def allows(self) -> bool:
        with self.lock:
            now = time.monotonic()
            if sum(now - earlier < 1 for earlier in self.served) >= 10:
                self.refused += 1
                return False
            self.served.append(now)
            return True


class Handler(BaseHTTPRequestHandler):
    server: Api

    def do_GET(self) -> None:
        self.send_response(200 if self.server.allows() else 429)
        self.send_header("Retry-After", "1")
        self.end_headers()
        self.wfile.write(json.dumps({"stars": int(self.path[1:]) ** 2}).encode())

    def log_message(self, *_: object) -> None:
        pass


def start_worker(name: str) -> subprocess.Popen[bytes]:
    command = [sys.executable, "-m", "celery", "-A", "quickstart", "worker", "-n", name, "-P", "threads", "-c", "2"]
    return subprocess.Popen(command, cwd=Path(__file__).parent, stdout=subprocess.DEVNULL)


def main() -> None:
    api = Api()
    threading.Thread(target=api.serve_forever, daemon=True).start()
    workers = [start_worker(name) for name in ("one", "two")]
    try:
        while len(app.control.ping(timeout=0.3)) < 2:
            if any(worker.poll() is not None for worker in workers):
                sys.exit("a worker did not start")

        began = time.monotonic()
        with Batch() as batch:
            for repo in range(50):
                batch.add(call(fetch_stars, f"http://127.0.0.1:{api.server_port}", repo), key=f"repo-{repo}")

        results = BatchResults(batch.id)
        status = results.wait(timeout=120, progress=True)
        seconds, stars = time.monotonic() - began, sum(results.results().values())
        print(f"Two workers counted {stars:,} stars in {seconds:.1f} seconds, under one limit of 10 calls a second.")
        print(f"{status.succeeded} succeeded, {status.failed} failed, and the API answered 429 {api.refused} times")
    finally:
        for worker in workers:
            worker.terminate()
        for worker in workers:
            worker.wait()


if __name__ == "__main__":
    with scratch:
        main()
