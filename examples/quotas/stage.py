"""What these examples stand on: real workers on a scratch file, which call a mock."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

if "EXAMPLE_DB" not in os.environ:  # the workers inherit it
    _scratch = tempfile.TemporaryDirectory()
    os.environ["EXAMPLE_DB"] = f"{_scratch.name}/example.sqlite3"
BROKER = f"later+sqlite:///{os.environ['EXAMPLE_DB']}"
API = os.environ.get("EXAMPLE_API", "http://127.0.0.1")
"""In a worker, the mock's address."""


@contextmanager
def workers(app: Any, api: str) -> Iterator[None]:
    """Two workers of the module that ``app`` is named after."""
    command = [sys.executable, "-m", "celery", "-A", app.main, "worker", "-P", "threads", "-c", "8", "-n"]
    where = {"cwd": Path(__file__).parent, "env": os.environ | {"EXAMPLE_API": api}}
    started = [subprocess.Popen([*command, name], stdout=subprocess.DEVNULL, **where) for name in ("one", "two")]
    try:
        while len(app.control.ping(timeout=0.3)) < 2:
            if any(worker.poll() is not None for worker in started):
                sys.exit("a worker did not start")
        yield
    finally:
        for worker in started:
            worker.terminate()
        for worker in started:
            worker.wait()
