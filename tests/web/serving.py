"""Real web servers on loopback."""

import socket
import sys
from pathlib import Path

from tests.support.servers import free_port
from tests.support.waiting import wait_until

ROOT = Path(__file__).parents[2]
_ADDRESS = {
    "gunicorn": "--no-control-socket --bind=127.0.0.1:{}",
    "waitress": "--listen=127.0.0.1:{}",
    "uvicorn": "--host=127.0.0.1 --port={}",
}


def serve(processes, command, env, cwd=ROOT):
    """Start a command such as ``"uvicorn site:app"``. Returns the process and its URL."""
    port = free_port()
    server, *rest = command.split()
    process = processes.start([sys.executable, "-m", server, *_ADDRESS[server].format(port).split(), *rest], env, cwd)

    def listening():
        assert process.alive, process.log
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    wait_until(listening, 90)
    return process, f"http://127.0.0.1:{port}"
