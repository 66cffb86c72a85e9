"""Makes runs the owners of their steps' jobs."""

from ..jobs.plugins import Plugin
from .engine.runs import SCHEMA, Runs

plugin = Plugin(
    schema=SCHEMA,
    sql=Runs,
)
