"""Joins streams to the job's steps and to the pump."""

from pathlib import Path

from ..core.drivers import Bench
from ..jobs.plugins import Plugin
from . import subscriptions
from .duty import StreamDuty
from .event import in_hand, unwrap
from .listeners import Listeners
from .sqlite.log import SCHEMA


def _isolate(bench: Bench) -> None:
    bench.patch(subscriptions, "declared", dict(subscriptions.declared))
    in_hand.set(None)


plugin = Plugin(
    lua=[Path(__file__).parent / "lua" / "lib" / "listeners.lua"],
    schema=SCHEMA,
    sqlite=lambda _: Listeners(),
    duty=StreamDuty,
    revive=unwrap,
    isolate=_isolate,
)
