"""The ways to reach Redis that ``pytest --stores`` can put behind the ``store`` fixture."""

import itertools
import zlib
from contextlib import contextmanager

import redis

from later_plugins.storage.opening import open_store

_CLIENTS = {
    "resp2": {"protocol": 2},
    "resp3": {"protocol": 3},
    "decoded": {"protocol": 2, "decode_responses": True},
    "decoded-resp3": {"protocol": 3, "decode_responses": True},
}
TOPOLOGIES = ("cluster", "sentinel", *_CLIENTS)


@contextmanager
def store_on(topology, request, failovers=True):
    if topology in _CLIENTS:
        client = redis.Redis.from_url(request.getfixturevalue("redis_url"), **_CLIENTS[topology])
    else:
        servers = request.getfixturevalue(topology)
        servers.flush()
        client = servers.client()
    with client:
        store = open_store(client)
        if failovers and topology == "sentinel":
            # A failover takes a second or two, so one test in eight gets one, at a step that its name picks.
            step, turn = divmod(zlib.crc32(request.node.name.encode()) % 96, 8)
            if turn == 0:
                _fail_over_at(step, store, servers)
        yield store


def _fail_over_at(step, store, sentinel):
    attempt, steps = store.attempt, itertools.count()

    def interrupted(command):
        if next(steps) == step:
            sentinel.fail_over()
        return attempt(command)

    store.attempt = interrupted
