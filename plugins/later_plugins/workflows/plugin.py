"""Makes runs the owners of their steps' jobs."""

from ..jobs.plugins import Plugin
from .engine.runs import Runs
from .sql.tables import SCHEMA, tables_of

plugin = Plugin(
    schema=SCHEMA,
    sql=lambda jobs, step: Runs(jobs, tables_of(step)),
)
