"""A task that calls an API, for real workers."""

import requests

from tests.workers import app as shared
from tests.workers.app import later, task

app = getattr(shared, "app", None)

room = later.WaitingRoom("api", rate="100/s", key="url", provider="http")


@task(autoretry_for=(Exception,), max_retries=0)
@room
def fetch(url):
    reply = requests.post(url)
    reply.raise_for_status()
    return later.check_quota(reply).json()
