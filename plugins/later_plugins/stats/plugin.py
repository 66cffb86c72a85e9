"""Has the pumps sample the history."""

from ..core.host_api import Host
from ..jobs.periodic import PeriodicWork
from ..jobs.plugins import Plugin
from ..storage.base import Store
from .sql.tables import SCHEMA


def _periodic(store: Store, host: Host) -> PeriodicWork:
    from .sampling import HistoryWork  # a sender loads every plugin, and needs none of this

    return HistoryWork(store)


plugin = Plugin(schema=SCHEMA, periodic=_periodic)
