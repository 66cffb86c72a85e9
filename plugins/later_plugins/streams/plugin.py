"""Joins streams to the job's steps and to the pump."""

from ..core.drivers import Sandbox
from ..jobs.plugins import Plugin
from . import subscriptions
from .event import in_hand, unwrap
from .listeners import Listeners
from .periodic import StreamWork
from .sql.tables import SCHEMA


def _isolate(sandbox: Sandbox) -> None:
    sandbox.patch(subscriptions, "declared", dict(subscriptions.declared))
    in_hand.set(None)


plugin = Plugin(
    schema=SCHEMA,
    sql=lambda *_: Listeners(),
    periodic=StreamWork,
    revive=unwrap,
    isolate=_isolate,
)
