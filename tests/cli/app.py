"""The shared application, with a schedule."""

from tests.workers.app import *  # noqa: F403
from tests.workers.app import echo, later

later.every("1s", later.call(echo, "tick").set(queue="ticks"), name="ticks")
