"""Has the pumps sample the history."""

from ..jobs.plugins import Plugin
from .sampling import HistoryWork
from .sql.store import SCHEMA

plugin = Plugin(schema=SCHEMA, periodic=HistoryWork)
