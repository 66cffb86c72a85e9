"""The rig's application, with its store on a cluster, through a client that speaks RESP3 and decodes."""

import os

import redis

from later_plugins import WaitingRoom
from tests.workers.app import later, note

later.configure(store=redis.RedisCluster.from_url(os.environ["RIG_CLUSTER"], protocol=3, decode_responses=True))


@WaitingRoom("clustered", times=1_000, period=1)
def clustered(number):
    note("clustered", number)
    return f"é{number}"
