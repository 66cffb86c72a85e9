"""Has each pump fire schedules. They add nothing to the steps of other jobs."""

from ..core.drivers import Sandbox
from ..jobs.plugins import Plugin
from . import definition
from .periodic import ScheduleWork
from .sql.tables import SCHEMA


def _isolate(sandbox: Sandbox) -> None:
    sandbox.patch(definition, "declared", dict(definition.declared))


plugin = Plugin(schema=SCHEMA, periodic=ScheduleWork, isolate=_isolate)
