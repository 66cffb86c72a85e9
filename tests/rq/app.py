"""Functions that use what is RQ's own."""

import time

import redis
import rq
from rq.decorators import job

from later_rq import waiting_room
from tests.workers.app import *  # noqa: F403
from tests.workers.app import note, os, times_seen

_connection = redis.Redis.from_url(os.environ["RIG_BROKER"])


@job("default", connection=_connection)
@waiting_room(times=1, period=1)
def inner(value):
    return value


@waiting_room(times=1, period=1)
@job("default", connection=_connection)
def outer(value):
    return value


class Client:
    @classmethod
    @waiting_room(times=1, period=1)
    def fetch(cls, value):
        return value


@waiting_room(times=1, period=1)
async def coroutine(value):
    return value


def slow():
    time.sleep(60)


def asks_for_retry(name, times):
    note("asks", name)
    return rq.Retry(max=1) if times_seen("asks", name) <= times else "settled"


def succeeded(job, connection, result):
    note("success callback", job.id)


def failed(job, connection, *exc_info):
    note("failure callback", job.id)
