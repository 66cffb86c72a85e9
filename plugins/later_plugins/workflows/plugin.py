"""Makes runs the owners of their steps' jobs."""

from collections.abc import Callable

from ..core.lazy import at_first_call
from ..jobs.plugins import Plugin
from .sql import SCHEMA


@at_first_call
def _join() -> Callable[..., object]:
    from .engine.runs import Runs
    from .sql.tables import tables_of

    return lambda jobs, step: Runs(jobs, tables_of(step))


plugin = Plugin(
    schema=SCHEMA,
    sql=_join,
)
