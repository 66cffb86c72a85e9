"""Real servers on loopback, each with ports and a folder of its own."""

import os
import random
import shutil
import socket
import subprocess
import sys
import tempfile
from pathlib import Path
from uuid import uuid4

import pytest

from .processes import Process

_given_out = set()


def free_port():
    """A port below the range from which clients get theirs, so it stays free while its server is down."""
    while True:
        port = random.SystemRandom().randrange(10_000, 32_000)
        with socket.socket() as probe:
            try:
                probe.bind(("127.0.0.1", port))
            except OSError:
                continue
        if port not in _given_out:
            _given_out.add(port)
            return port


def find_program(name, package, first=()):
    path = os.pathsep.join([*first, os.environ.get("PATH", os.defpath)])
    if found := shutil.which(name, path=path):
        return found
    return pytest.skip(f"{name} is not installed: run `sudo apt-get install {package}`, or put it on PATH")


class _Server:
    """Made stopped. ``start`` may follow ``stop`` or ``kill``, and finds the same port and data."""

    def __init__(self, folder):
        self._temporary = None if folder else tempfile.TemporaryDirectory(prefix="later-server-")
        self.folder = Path(folder or self._temporary.name)
        self.folder.mkdir(parents=True, exist_ok=True)
        self.port = free_port()
        self.process = None

    def start(self):
        if self.process is None or not self.process.alive:
            try:
                self._launch()
            except BaseException:
                self.kill()
                raise
        return self

    def stop(self):
        if self.process:
            self.process.stop()
        self.kill()

    def kill(self):
        if self.process:
            self.process.kill()

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.kill()
        if self._temporary:
            self._temporary.cleanup()


class RedisServer(_Server):
    """``RedisServer(folder, "--appendonly", "yes")``. Without such arguments nothing is written to disk."""

    DATABASES = 256

    def __init__(self, folder=None, *config):
        self._program = find_program("redis-server", "redis-server")
        super().__init__(folder)
        self._config = config
        self._turn = 0

    def url(self, db=0):
        return f"redis://127.0.0.1:{self.port}/{db}"

    def fresh_url(self):
        """An empty database. They are used in turn, which leaves database 0 to fixtures of a wider scope."""
        import redis

        url = self.url(1 + self._turn % (self.DATABASES - 1))
        self._turn += 1
        with redis.Redis.from_url(url) as client:
            client.flushdb()
        return url

    def _launch(self):
        own = ["--bind", "127.0.0.1", "--port", self.port, "--dir", self.folder, "--databases", self.DATABASES]
        self.process = Process([self._program, *own, "--save", "", *self._config], self.folder / "redis.log")
        self.process.wait_for_log("Ready to accept connections")


class RabbitServer(_Server):
    """``RabbitServer(folder, "consumer_timeout = 5000")``: extra arguments are lines of rabbitmq.conf."""

    # The commands on Debian's PATH are wrappers that switch to the system service's user and folders.
    _REAL = ("/usr/lib/rabbitmq/bin",)

    def __init__(self, folder=None, *config):
        self._program, self._unused_hosts = self.program(), []
        super().__init__(folder)
        self.url = f"amqp://guest:guest@127.0.0.1:{self.port}//"
        self._epmd = None
        lines = [f"listeners.tcp.1 = 127.0.0.1:{self.port}", "disk_free_limit.absolute = 1MB", *config]
        (self.folder / "rabbitmq.conf").write_text("\n".join(lines) + "\n")
        (self.folder / "plugins").write_text("[].\n")
        erlang = "+S 2:2 +sbwt none +sbwtdcpu none +sbwtdio none -kernel inet_dist_use_interface {127,0,0,1}"
        self._env = {
            "HOME": str(self.folder),
            "ERL_EPMD_ADDRESS": "127.0.0.1",
            "ERL_EPMD_PORT": str(free_port()),
            "RABBITMQ_DIST_PORT": str(free_port()),
            "RABBITMQ_NODENAME": f"later{self.port}@localhost",
            "RABBITMQ_CONF_ENV_FILE": str(self.folder / "absent.conf"),
            "RABBITMQ_CONFIG_FILE": str(self.folder / "rabbitmq.conf"),
            "RABBITMQ_ADVANCED_CONFIG_FILE": str(self.folder / "advanced.config"),
            "RABBITMQ_ENABLED_PLUGINS_FILE": str(self.folder / "plugins"),
            "RABBITMQ_MNESIA_BASE": str(self.folder / "data"),
            "RABBITMQ_LOG_BASE": str(self.folder),
            "RABBITMQ_LOGS": "-",
            "RABBITMQ_SERVER_ADDITIONAL_ERL_ARGS": erlang,
            "RABBITMQ_CTL_ERL_ARGS": erlang,
        }

    @classmethod
    def program(cls):
        return find_program("rabbitmq-server", "rabbitmq-server", cls._REAL)

    def control(self, *arguments):
        """Run rabbitmqctl against this server, and return what it printed."""
        command = [find_program("rabbitmqctl", "rabbitmq-server", self._REAL), "--quiet", *arguments]
        done = subprocess.run(command, env=os.environ | self._env, cwd=self.folder, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def fresh_url(self):
        """The URL of a new, empty virtual host. They are made several at a time, since a command takes a second."""
        if not self._unused_hosts:
            names = [uuid4().hex for _ in range(8)]
            listed = ", ".join(f'<<"{name}">>' for name in names)
            self.control(
                "eval",
                '[{rabbit_vhost:add(Name, <<"tests">>), rabbit_auth_backend_internal:set_permissions('
                f'<<"guest">>, Name, <<".*">>, <<".*">>, <<".*">>, <<"tests">>)}} || Name <- [{listed}]].',
            )
            self._unused_hosts = names
        return self.url[:-1] + self._unused_hosts.pop()

    def kill(self):
        super().kill()
        if self._epmd:
            self._epmd.kill()

    def _launch(self):
        # Left to itself, Erlang starts an epmd that outlives the server.
        if self._epmd is None or not self._epmd.alive:
            epmd = find_program("epmd", "rabbitmq-server")
            self._epmd = Process([epmd, "-d"], self.folder / "epmd.log", self._env)
            self._epmd.wait_for_log("epmd running")
        self.process = Process([self._program], self.folder / "rabbitmq.log", self._env, cwd=self.folder)
        self.process.wait_for_log("Server startup complete", timeout=150)


class SqsServer(_Server):
    """moto. ``env`` keeps boto on it, with dummy keys and no look-up of an instance's metadata."""

    def __init__(self, folder=None):
        super().__init__(folder)
        self.url, self.endpoint = f"sqs://x:x@127.0.0.1:{self.port}", f"http://127.0.0.1:{self.port}"
        self.options = {"region": "us-east-1", "is_secure": False, "wait_time_seconds": 1, "polling_interval": 0.1}
        self.env = {
            **dict.fromkeys(["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"], "x"),
            **dict.fromkeys(["AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE"], os.devnull),
            **dict.fromkeys(["NO_PROXY", "no_proxy"], "127.0.0.1"),
            "AWS_EC2_METADATA_DISABLED": "true",
            "AWS_DEFAULT_REGION": "us-east-1",
            "AWS_ENDPOINT_URL": self.endpoint,
        }

    def _launch(self):
        command = [sys.executable, "-m", "moto.server", "-H", "127.0.0.1", "-p", self.port]
        self.process = Process(command, self.folder / "moto.log", self.env)
        self.process.wait_for_log("Running on")
