"""``later stream``"""

import click

from ..groups import Actions
from . import events, groups, streams

_ACTIONS = [
    *(streams.list_streams, streams.create, streams.compact),
    *(events.publish, events.history, events.replay),
    *(groups.consume, groups.lag, groups.rewind, groups.dead, groups.revive, groups.delete_group),
]


@click.group("stream", cls=Actions, commands=_ACTIONS)
def command() -> None:
    """Create, read and manage event streams. With no action, list them.

    What `emit` sends is in the stream named events.
    """
