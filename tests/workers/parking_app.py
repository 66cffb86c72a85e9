"""Jobs that make several limited calls each."""

import sys

from tests.workers.app import later, note, task

app = getattr(sys.modules["tests.workers.app"], "app", None)

api = later.WaitingRoom("paged", times=4, period=1)
rare = later.WaitingRoom("rare", times=1, period="1h", key="tenant")


@task
def sync(name):
    note("start", name)
    for page in range(3):
        with api.enter(park=True):
            later.journal(page, note, "call", [name, page])
    note("done", name)
    return name


@task
def twice(tenant):
    note("twice", tenant)
    for page in range(2):
        with rare.enter(tenant, park=True):
            later.journal(page, note, "rare", page)
