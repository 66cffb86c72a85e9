"""Has the pumps repair the damage that steps come across."""

from ..core.host_api import Host
from ..jobs.periodic import PeriodicWork
from ..jobs.plugins import Plugin
from ..storage.base import Store


def _periodic(store: Store, host: Host) -> PeriodicWork:
    from .periodic import RepairWork

    return RepairWork(store, host)


plugin = Plugin(periodic=_periodic)
