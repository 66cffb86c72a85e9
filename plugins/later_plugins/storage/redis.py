"""The Redis store. Imported only once Redis is known to be the store."""

from __future__ import annotations

import json
import re
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from typing import Any, TypeVar
from urllib.parse import urlsplit
from uuid import uuid4

import redis
from redis import exceptions

from ..core.errors import ConfigurationError, StoreUnavailable
from ..core.text import escape, redact
from .base import Store, patience
from .scripts import IDENTIFY, Script

T = TypeVar("T")

FORMAT = 1
_AWAY = (
    exceptions.ConnectionError,
    exceptions.TimeoutError,
    exceptions.ReadOnlyError,
    exceptions.OutOfMemoryError,
    exceptions.ClusterError,
    exceptions.RedisClusterException,  # no node answers, or none has the slot
    exceptions.TryAgainError,
)


def connect(url: str) -> Any:
    """A client whose calls cannot hang for ever. Opens no connection yet."""
    try:
        # The client would take the start of such a password for the host and port, or a mistyped database for 0.
        parts = urlsplit(url)
        if parts.fragment or (parts.scheme != "unix" and not re.fullmatch(r"/?[0-9]*/?", parts.path)):
            raise ValueError
        if "@" in parts.query.partition("=")[0]:
            raise ValueError
        client = redis.Redis.from_url(url, socket_timeout=5, socket_connect_timeout=5)
        client.connection_pool.connection_class(**client.connection_pool.connection_kwargs)  # checks the options
        return client
    except TypeError as error:
        raise ConfigurationError(f"{redact(url)} has an option that Redis clients do not take: {error}") from None
    except ValueError:  # its message may quote a piece of the password
        raise ConfigurationError(
            f"{redact(url)} is not a valid Redis URL: write redis://:password@host:6379/0, "
            "and percent-encode the password"
        ) from None


def locate(client: Any) -> str:
    """Where a client points, without credentials."""
    pool = getattr(client, "connection_pool", None)
    if pool is None:
        return "redis+cluster://"
    options = pool.connection_kwargs
    database = options.get("db") or 0
    if "path" in options:
        return f"unix://{options['path']}?db={database}"
    if service := getattr(pool, "service_name", None):
        return f"sentinel://{service}/{database}"
    host = str(options.get("host") or "localhost").lower()
    return f"redis://{'localhost' if host == '127.0.0.1' else host}:{options.get('port') or 6379}/{database}"


class RedisStore(Store):
    kind = "redis"

    def __init__(self, target: Any, namespace: str, *, key_prefix: str = "", allow_eviction: bool = False) -> None:
        super().__init__()
        self._owns_client = isinstance(target, str)
        if isinstance(target, redis.ConnectionPool):
            target = redis.Redis(connection_pool=target)
        self.client: Any = connect(target) if isinstance(target, str) else target
        self.prefix = f"{key_prefix}{{{escape(namespace)}}}:"
        self.address = locate(self.client)
        self.location = f"{self.address} (namespace {namespace})"
        self._meta = self.prefix + "meta"
        self._allow_eviction = allow_eviction

    @property
    def home(self) -> dict[str, Any]:
        """The options that send a command with no key to the node of a cluster that holds the namespace."""
        find = getattr(self.client, "get_node_from_key", None)
        return {"target_nodes": find(self._meta)} if find else {}

    def run(self, script: Script, /, **request: Any) -> Any:
        """Run one step. It may run twice if a reply is lost. Fields that are ``None`` reach Lua as ``nil``."""
        known = self.id
        while (
            reply := self._evaluate(script, request, known)
        ) is None:  # wiped or upgraded since, and nothing was done
            known = self.identify()
        return json.loads(reply)

    def attempt(self, command: Callable[[], T]) -> T:
        """Run a command, waiting for a server that is away for as long as ``patience`` allows."""
        began = time.monotonic()
        while True:
            try:
                return command()
            except _AWAY as error:
                if time.monotonic() >= began + patience.get() or isinstance(error, exceptions.AuthenticationError):
                    raise StoreUnavailable(f"the store {self.location} is unavailable: {error}") from error
                time.sleep(0.1)

    def identify(self) -> str:
        if self._id is None and not self._allow_eviction:
            self._refuse_eviction()
        found = json.loads(self._evaluate(IDENTIFY, {"id": self._id or uuid4().hex[:12], "format": FORMAT}))
        if found["format"] > FORMAT:
            raise ConfigurationError(
                f"the store {self.location} is in format {found['format']}, and this version of later-plugins "
                f"reads up to format {FORMAT}: upgrade later-plugins"
            )
        self._created, self._id = int(found["created"]), str(found["id"])
        return self._id

    def now(self) -> int:
        if self.clock:
            return self.clock()
        whole, micro = self.attempt(lambda: self.client.time(**self.home))
        return int(whole) * 1000 + int(micro) // 1000

    def ring(self, topic: str) -> None:
        self.attempt(lambda: self.client.publish(f"{self.prefix}ring:{topic}", ""))

    def listen(self, topic: str) -> _Subscription:
        return self.attempt(lambda: _Subscription(self.client, f"{self.prefix}ring:{topic}"))

    def close(self) -> None:
        if self._owns_client:
            self.client.close()

    def _evaluate(self, script: Script, request: Mapping[str, Any], known: str = "") -> Any:
        given = {name: value for name, value in request.items() if value is not None}
        text = json.dumps(given, allow_nan=False, separators=(",", ":"))
        return self.attempt(partial(self._send, script, text, self.clock() if self.clock else "", known, FORMAT))

    def _send(self, script: Script, *arguments: object) -> Any:
        try:
            return self.client.evalsha(script.sha, 1, self._meta, *arguments)
        except exceptions.NoScriptError:
            return self.client.eval(script.source, 1, self._meta, *arguments)

    def _refuse_eviction(self) -> None:
        policy = ""
        with suppress(exceptions.ResponseError):  # some hosted servers withhold INFO
            policy = self.attempt(lambda: self.client.info("memory", **self.home)).get("maxmemory_policy", "")
        if policy.startswith("allkeys"):
            raise ConfigurationError(
                f"the store {self.location} has maxmemory-policy {policy}, so it may evict unfinished jobs: "
                "set the policy to noeviction, or accept the risk with configure(allow_eviction=True)"
            )


class _Subscription:
    def __init__(self, client: Any, channel: str) -> None:
        self._pubsub = client.pubsub()
        try:
            self._pubsub.subscribe(channel)
            self._pubsub.get_message(timeout=5)  # the confirmation: from here on no ring is missed
        except BaseException:
            self.close()
            raise

    def wait(self, timeout: float) -> bool:
        try:
            rung = self._pubsub.get_message(timeout=timeout) is not None
            for _ in range(1_000 if rung else 0):
                if self._pubsub.get_message(timeout=0) is None:
                    break
        except _AWAY:
            # The client subscribes again by itself, and the caller's next step reports the outage.
            time.sleep(min(timeout, 0.1))
            return True
        return rung

    def close(self) -> None:
        self._pubsub.close()
