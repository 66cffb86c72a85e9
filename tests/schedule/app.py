"""The shared application, with the schedules that the environment tells a worker to declare."""

import json
import os

from tests.workers.app import *  # noqa: F403
from tests.workers.app import later, note, task


@task
def tick(name):
    note("tick", later.current_occurrence().time.timestamp(), name=name)
    if name == "failing":
        raise ValueError(name)


for name, options in json.loads(os.environ.get("RIG_SCHEDULES", "{}")).items():
    later.every(options.pop("rule", "1s"), later.call(tick, name), name=name, **options)
