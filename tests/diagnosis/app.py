"""The shared application, with a task that takes a secret and can hang."""

from tests.workers.app import *  # noqa: F403
from tests.workers.app import hold, later, note, task

shops = later.WaitingRoom("shops", concurrency=1, key="shop")


@task
@shops
def charge(shop, api_key, options=None):
    note("charge", shop)
    hold(shop)
