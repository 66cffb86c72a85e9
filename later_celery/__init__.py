"""later-plugins for Celery. Importing it is all that a worker needs."""

from typing import TYPE_CHECKING

from later_plugins.core import hosts
from later_plugins.core.exports import lazy_exports

from . import sqlite, worker
from .adapter import adapter as _adapter

sqlite.register()
worker.connect()

if TYPE_CHECKING:
    from later_plugins.api import *  # noqa: F403

    from .calls import call as call
    from .host import configure as configure
    from .host import using as using
    from .mixin import TaskMixin as TaskMixin
else:
    _OWN = {"call": ".calls", "configure": ".host", "using": ".host", "TaskMixin": ".mixin"}
    __getattr__, __dir__ = lazy_exports(__name__, _OWN, lambda: hosts.choose(_adapter))
