"""The ``later`` fixture's type and its matchers. Nothing here is imported until a test asks for it."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .batch_matchers import be_complete as be_complete
    from .coalescing_matchers import be_coalesced as be_coalesced
    from .coalescing_matchers import have_coalesced as have_coalesced
    from .harness import Later as Later
    from .job_matchers import be_only_performed as be_only_performed
    from .job_matchers import have_run as have_run
    from .job_matchers import have_waiting as have_waiting
    from .schedule_matchers import be_scheduled as be_scheduled
    from .stream_matchers import have_published as have_published
    from .workflow_matchers import have_finished as have_finished

_MODULES = {
    "Later": ".harness",
    "be_coalesced": ".coalescing_matchers",
    "be_complete": ".batch_matchers",
    "be_only_performed": ".job_matchers",
    "be_scheduled": ".schedule_matchers",
    "have_coalesced": ".coalescing_matchers",
    "have_finished": ".workflow_matchers",
    "have_published": ".stream_matchers",
    "have_run": ".job_matchers",
    "have_waiting": ".job_matchers",
}
__all__ = list(_MODULES)

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name not in _MODULES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(_MODULES[name], __name__), name)
