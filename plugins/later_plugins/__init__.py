"""Waiting rooms, batches, schedules and workflows for background jobs."""

from typing import TYPE_CHECKING

from .core.exports import lazy_exports

if TYPE_CHECKING:
    from .api import *  # noqa: F403
    from .core.settings import configure as configure
    from .worker.host import call as call
else:
    __getattr__, __dir__ = lazy_exports(__name__, {"call": ".worker.host", "configure": ".core.settings"})
