"""The public names of this feature."""

from .consumer import Consumer, DeadEvent, EventsMissed
from .event import Event
from .events import emit, on
from .status import GroupStatus, StreamStatus
from .stream import Stream

__all__ = ["Consumer", "DeadEvent", "Event", "EventsMissed", "GroupStatus", "Stream", "StreamStatus", "emit", "on"]
