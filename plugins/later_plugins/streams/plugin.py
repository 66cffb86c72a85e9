"""Joins streams to the job's steps and to the pump."""

from ..core.drivers import Sandbox
from ..core.host_api import Host
from ..jobs.periodic import PeriodicWork
from ..jobs.plugins import Plugin
from ..storage.base import Store
from .event import in_hand, unwrap
from .listeners import Listeners
from .sql import SCHEMA


def _isolate(sandbox: Sandbox) -> None:
    from . import subscriptions

    sandbox.patch(subscriptions, "declared", dict(subscriptions.declared))
    in_hand.set(None)


def _periodic(store: Store, host: Host) -> PeriodicWork:
    from .periodic import StreamWork

    return StreamWork(store, host)


plugin = Plugin(
    schema=SCHEMA,
    sql=lambda *_: Listeners(),
    periodic=_periodic,
    revive=unwrap,
    isolate=_isolate,
)
