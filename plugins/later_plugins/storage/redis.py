"""The Redis store. Imported only once Redis is known to be the store."""

from __future__ import annotations

import json
import re
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import Any, TypeVar
from urllib.parse import urlsplit

import redis
from redis import exceptions

from ..core.errors import ConfigurationError, StoreUnavailable
from ..core.records import to_json
from ..core.text import escape, redact
from .base import Store, retry_timeout, waiting_up_to
from .lockstep import replaying
from .redis_errors import is_denied, is_full, is_outage, is_withheld
from .redis_listening import RedisListener
from .redis_servers import TIMEOUT, Servers
from .scripts import IDENTIFY, Script

T = TypeVar("T")

FORMAT = 2
_FORMAT = b"%d" % FORMAT
_decode = json.JSONDecoder().raw_decode


def _parsed(reply: bytes | str) -> Any:
    return _decode(reply if isinstance(reply, str) else reply.decode("utf-8", "surrogatepass"))[0]


def connect(url: str) -> Any:
    """A client whose calls cannot hang for ever. Opens no connection yet."""
    try:
        # The client would take the start of such a password for the host and port, or a mistyped database for 0.
        parts = urlsplit(url)
        if parts.fragment or (parts.scheme != "unix" and not re.fullmatch(r"/?[0-9]*/?", parts.path)):
            raise ValueError
        if "@" in parts.query.partition("=")[0]:
            raise ValueError
        client = redis.Redis.from_url(url, socket_timeout=TIMEOUT, socket_connect_timeout=TIMEOUT)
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


def _as_client(target: Any) -> Any:
    if isinstance(target, str):
        return connect(target)
    if isinstance(target, redis.ConnectionPool):
        return redis.Redis(connection_pool=target)
    if not isinstance(target, redis.Redis | redis.RedisCluster):
        raise ConfigurationError(
            f"a {type(target).__module__}.{type(target).__name__} cannot be the store: give the server's redis:// URL, "
            "or a synchronous client of the redis package, which also works with Valkey"
        )
    return target


class RedisStore(Store):
    """Its target is a URL, a client, a pool, or a tuple of clients to try in turn: a primary and its replicas."""

    kind = "redis"

    def __init__(self, target: Any, namespace: str, *, key_prefix: str = "", allow_eviction: bool = False) -> None:
        super().__init__()
        self._owns_client = isinstance(target, str)
        given = [_as_client(one) for one in (target if isinstance(target, tuple) else [target])]
        self.prefix = f"{key_prefix}{{{escape(namespace)}}}:"
        self.given: Any = given[0]
        """The user's own client, for a host that keeps its data beside the store."""
        self.address = locate(self.given)
        self.location = f"{self.address} (namespace {namespace})"
        self._meta = self.prefix + "meta"
        self._servers = Servers(given, self._meta)
        self._allow_eviction = allow_eviction
        self._is_denied = False
        """The ACL has stopped a step, and every repeat of it would do the same half again."""

    @property
    def client(self) -> Any:
        """A client of the server that holds the namespace, for use through ``attempt``."""
        return self._servers.client

    def run(self, script: Script, /, **request: Any) -> Any:
        """Run one step. It may run twice if a reply is lost. Fields that are ``None`` reach Lua as ``nil``."""
        if (replay := replaying.get()) and (replayed := replay.reply_to(self, script, request)):
            return replayed[0]
        known = self.identify() if self._is_denied else self.id
        # No reply means that the store has been wiped or upgraded since, and that nothing was done.
        while (reply := self._evaluate(script, request, known)) is None:
            known = self.identify()
        return _parsed(reply)

    def run_each(self, steps: Sequence[tuple[Script, Mapping[str, Any]]]) -> list[Any]:
        """Like ``run`` for each, in one round trip. One that fails there is run again alone."""
        known = self.identify() if self._is_denied else self.id

        def send() -> list[Any]:
            with self.client.pipeline(transaction=False) as pipeline:
                for script, request in steps:
                    pipeline.evalsha(script.sha, 1, self._meta, *self._arguments(request, known))
                return list(pipeline.execute(raise_on_error=False))

        replies = self.attempt(send)
        self._is_denied |= any(isinstance(reply, Exception) and is_denied(reply) for reply in replies)
        return [
            _parsed(reply) if isinstance(reply, bytes | str) else self.run(script, **request)
            for (script, request), reply in zip(steps, replies, strict=True)
        ]

    def run_in_any_format(self, script: Script, /, **request: Any) -> Any:
        """Like ``run``, for a script that looks at the format itself."""
        return _parsed(self._evaluate(script, request))

    def attempt(self, command: Callable[[], T]) -> T:
        """Run a command, waiting for a server that is down for as long as ``retry_timeout`` allows."""
        give_up, redirected, is_first = time.monotonic() + retry_timeout.get(), False, True
        while True:
            moves = self._servers.moves
            try:
                if is_first:
                    is_first = False
                    return command()
                with waiting_up_to(give_up - time.monotonic()):
                    return command()
            except Exception as error:
                if not is_outage(error):
                    raise
                if not (is_full(error) or is_denied(error)) and self._servers.move_on(error, moves) and not redirected:
                    redirected = True
                elif time.monotonic() >= give_up or is_denied(error):
                    raise StoreUnavailable(f"the store {self.location} is unavailable: {error}") from error
                else:
                    time.sleep(0.1)

    def ask(self, *command: str) -> Any:
        """The reply to a command that hosted servers and ACLs may withhold, or ``None`` if it is withheld."""

        def send() -> Any:
            try:
                return self.client.execute_command(*command)
            except exceptions.ResponseError as error:
                if is_withheld(error):
                    return None
                raise

        return self.attempt(send)

    def identify(self) -> str:
        if self._id is None and not self._allow_eviction:
            self._refuse_eviction()
        ask = partial(self._identity, self._id or self.new_id())
        while (found := ask())["format"] < FORMAT or (found["format"] == FORMAT and found["upgrading"]):
            self._upgrade()
        if found["format"] > FORMAT:
            raise ConfigurationError(
                f"the store {self.location} is in format {found['format']}, and this version of later-plugins "
                f"reads up to format {FORMAT}: upgrade later-plugins"
            )
        self.upgraded = found["upgraded"]
        self._created, self._id = int(found["created"]), str(found["id"])
        return self._id

    def _identity(self, new_id: str) -> Any:
        found = self.run_in_any_format(IDENTIFY, id=new_id, format=FORMAT)
        self._is_denied = bool(found["forbidden"])
        if self._is_denied:
            raise StoreUnavailable(
                f"the store {self.location} is unavailable: its Redis user may not run {found['forbidden']}, "
                "so add that to the user's ACL"
            )
        return found

    def now(self) -> int:
        if self.clock:
            return self.clock()
        whole, micro = self.attempt(lambda: self.client.time())
        return int(whole) * 1000 + int(micro) // 1000

    def notify(self, topic: str) -> None:
        self.ask("PUBLISH", f"{self.prefix}ring:{topic}", "")

    def listen(self, topic: str) -> RedisListener:
        return self.attempt(lambda: RedisListener(self._servers, f"{self.prefix}ring:{topic}"))

    def close(self) -> None:
        self._servers.close()
        if self._owns_client:
            self.given.close()

    def _evaluate(self, script: Script, request: Mapping[str, Any], known: str = "") -> Any:
        return self.attempt(partial(self._send, script, *self._arguments(request, known)))

    def _arguments(self, request: Mapping[str, Any], known: str) -> tuple[bytes, ...]:
        given = {name: value for name, value in request.items() if value is not None}
        now = b"%d" % self.clock() if self.clock else b""
        return to_json(given).encode(), now, known.encode(), _FORMAT

    def _send(self, script: Script, *arguments: bytes) -> Any:
        """The client is much quicker with arguments that are bytes already."""
        client = self._servers.client
        try:
            try:
                return client.evalsha(script.sha, 1, self._meta, *arguments)
            except exceptions.NoScriptError:
                return client.eval(script.source, 1, self._meta, *arguments)
        except exceptions.ResponseError as error:
            script.locate_error(error)
            self._is_denied |= is_denied(error)
            # Something has overwritten a key, or the step has stopped half way: ask the pumps for a repair.
            if "WRONGTYPE" in str(error) or is_denied(error):
                with suppress(exceptions.RedisError):
                    client.hset(self._meta, "damaged", 0)
            raise

    def _refuse_eviction(self) -> None:
        policy = (self.ask("INFO", "memory") or {}).get("maxmemory_policy", "")
        if policy.startswith("allkeys"):
            raise ConfigurationError(
                f"the store {self.location} has maxmemory-policy {policy}, so it may evict unfinished jobs: "
                "set the policy to noeviction, or accept the risk with configure(allow_eviction=True)"
            )
