"""later-plugins for RQ. Start workers with ``rq worker -w later_rq.Worker``."""

from typing import TYPE_CHECKING

from later_plugins.core import hosts
from later_plugins.core.exports import lazy_exports

from .adapter import adapter as _adapter

if TYPE_CHECKING:
    from later_plugins.api import *  # noqa: F403

    from .host import call as call
    from .host import configure as configure
    from .host import using as using
    from .queue import Queue as Queue
    from .queue import QueueMixin as QueueMixin
    from .worker import SimpleWorker as SimpleWorker
    from .worker import SpawnWorker as SpawnWorker
    from .worker import Worker as Worker
    from .worker import WorkerMixin as WorkerMixin
else:
    _OWN = {
        **dict.fromkeys(["call", "configure", "using"], ".host"),
        **dict.fromkeys(["Queue", "QueueMixin"], ".queue"),
        **dict.fromkeys(["SimpleWorker", "SpawnWorker", "Worker", "WorkerMixin"], ".worker"),
    }
    __getattr__, __dir__ = lazy_exports(__name__, _OWN, lambda: hosts.choose(_adapter))
