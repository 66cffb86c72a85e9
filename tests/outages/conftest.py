from contextlib import ExitStack

import pytest
import redis

from tests.support.proxy import Proxy
from tests.support.rig import Rig
from tests.support.servers import RedisServer


class FaultyStore:
    """A Redis that is the store and nothing else."""

    def __init__(self, server, proxy, client):
        self.server, self.proxy, self.client = server, proxy, client

    def fail(self, how):
        if how == "down":
            self.server.kill()
        elif how == "frozen":
            self.server.process.freeze()
        else:
            self.client.config_set(how, 1)

    def mend(self, how):
        if how == "down":
            self.server.start()
        elif how == "frozen":
            self.server.process.resume()
        else:
            self.client.config_set(how, 0)


@pytest.fixture
def faulty(tmp_path):
    with (
        RedisServer(tmp_path, "--appendonly", "yes") as server,
        Proxy(server) as proxy,
        redis.Redis.from_url(server.url()) as client,
    ):
        yield FaultyStore(server, proxy, client)


@pytest.fixture
def rig_on(request, faulty):
    """Makes a rig whose store is ``faulty``."""
    with ExitStack() as stack:

        def make(setup, **options):
            rig = Rig(request, setup, app="tests.outages.app", backend=False, **options)
            rig.env |= {"RIG_STORE": faulty.proxy.fresh_url(), "TMPDIR": str(rig.folder)}
            return stack.enter_context(stack.enter_context(rig).active())

        yield make
