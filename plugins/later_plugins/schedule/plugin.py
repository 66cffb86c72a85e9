"""Has each pump fire schedules. They add nothing to the steps of other jobs."""

from ..core.drivers import Sandbox
from ..core.host_api import Host
from ..jobs.periodic import PeriodicWork
from ..jobs.plugins import Plugin
from ..storage.base import Store
from .sql import SCHEMA


def _isolate(sandbox: Sandbox) -> None:
    from . import definition

    sandbox.patch(definition, "declared", dict(definition.declared))


def _periodic(store: Store, host: Host) -> PeriodicWork:
    from .periodic import ScheduleWork

    return ScheduleWork(store, host)


plugin = Plugin(schema=SCHEMA, periodic=_periodic, isolate=_isolate)
