"""Has each pump fire schedules. They add nothing to the steps of other jobs."""

from pathlib import Path

from ..core.drivers import Bench
from ..jobs.plugins import Plugin
from ..storage.sql import Schema
from . import definition
from .duty import ScheduleDuty

SCHEMA = Schema("schedules", Path(__file__).parent / "migrations")


def _isolate(bench: Bench) -> None:
    bench.patch(definition, "declared", dict(definition.declared))


plugin = Plugin(schema=SCHEMA, duty=ScheduleDuty, isolate=_isolate)
