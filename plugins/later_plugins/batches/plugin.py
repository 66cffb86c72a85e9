"""Makes batches the owners of their members and callbacks."""

from ..jobs.plugins import Plugin
from .engine.owners import join
from .sql.tables import SCHEMA, tables_of

plugin = Plugin(schema=SCHEMA, sql=lambda jobs, step: join(jobs, tables_of(step)))
