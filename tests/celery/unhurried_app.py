"""The shared app, on which a busy machine cannot have a start made again."""

import os

from later_plugins.runtime import attempt
from tests.workers.app import app, brisk_in_a_room, busy, echo

__all__ = ["app", "brisk_in_a_room", "busy", "echo"]

if os.environ.get("RIG_WORKER"):
    attempt._FRESH = (60, 60)
