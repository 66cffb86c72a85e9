"""The public names that all three packages share."""

from .batches.batch import Batch, current_batch
from .batches.results import BatchResults, BatchStatus
from .core.calls import Call
from .core.errors import (
    BatchNotFound,
    ConfigurationError,
    Failure,
    JobFailed,
    JobNotFound,
    LaterError,
    SchemaError,
    SerializationError,
    StoreUnavailable,
    WaitTimeout,
)
from .jobs.handle import JobHandle
from .rooms.definition import Breaker
from .rooms.retry_after import RetryAfter, WaitedTooLong
from .rooms.room import WaitingRoom, waiting_room
from .rooms.status import RoomStatus
from .schedule import public as schedule
from .schedule.deferred import NoWorkerWarning, defer
from .schedule.public import *  # noqa: F403
from .schedule.rule import Rule
from .streams import public as streams
from .streams.public import *  # noqa: F403
from .workflows import public as workflows
from .workflows.public import *  # noqa: F403

__all__ = [
    "Batch",
    "BatchNotFound",
    "BatchResults",
    "BatchStatus",
    "Breaker",
    "Call",
    "ConfigurationError",
    "Failure",
    "JobFailed",
    "JobHandle",
    "JobNotFound",
    "LaterError",
    "NoWorkerWarning",
    "RetryAfter",
    "RoomStatus",
    "Rule",
    "SchemaError",
    "SerializationError",
    "StoreUnavailable",
    "WaitTimeout",
    "WaitedTooLong",
    "WaitingRoom",
    "current_batch",
    "defer",
    "waiting_room",
]
__all__ += [*schedule.__all__, *streams.__all__, *workflows.__all__]
