"""Makes batches the owners of their members and callbacks."""

from collections.abc import Callable

from ..core.lazy import at_first_call
from ..jobs.plugins import Plugin
from .sql import SCHEMA


@at_first_call
def _join() -> Callable[..., object]:
    from .engine.owners import join
    from .sql.tables import tables_of

    return lambda jobs, step: join(jobs, tables_of(step))


plugin = Plugin(schema=SCHEMA, sql=_join)
