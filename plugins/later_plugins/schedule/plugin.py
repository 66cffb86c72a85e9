"""Has each pump fire schedules. They add nothing to the steps of other jobs."""

from pathlib import Path

from ..core.drivers import Sandbox
from ..jobs.plugins import Plugin
from ..storage.sql import Schema
from . import definition
from .periodic import ScheduleWork

SCHEMA = Schema("schedules", Path(__file__).parent / "sql" / "migrations")


def _isolate(sandbox: Sandbox) -> None:
    sandbox.patch(definition, "declared", dict(definition.declared))


plugin = Plugin(schema=SCHEMA, periodic=ScheduleWork, isolate=_isolate)
