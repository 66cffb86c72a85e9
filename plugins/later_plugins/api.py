"""The public names that all three packages share. ``core/exports.py`` loads each at its first use."""

from .alerts.alert import Alert
from .alerts.hooks import on_alert
from .batches.batch import Batch, current_batch
from .batches.results import BatchResults, BatchStatus
from .coalescing.decorator import coalesce
from .core.call_types import PartialCall
from .core.calls import Call
from .core.errors import (
    BatchNotFound,
    ConfigurationError,
    Failure,
    JobAborted,
    JobFailed,
    JobNotFound,
    LaterError,
    SchemaError,
    SerializationError,
    StoreUnavailable,
    WaitTimeout,
)
from .jobs.finding import FoundJobs, find_jobs
from .jobs.handle import JobHandle
from .rooms.definition import Breaker
from .rooms.providers.checking import check_quota
from .rooms.providers.provider import Provider
from .rooms.providers.reply import Reply
from .rooms.retry_after import RetryAfter, WaitedTooLong
from .rooms.room import WaitingRoom, waiting_room
from .rooms.status import RoomStatus
from .schedule.deferred import NoWorkerWarning, defer, defer_async
from .schedule.every import every
from .schedule.occurrences import Occurrence, current_occurrence
from .schedule.recurring import Schedule, ScheduleNotFound, ScheduleStatus
from .schedule.rule import Rule
from .streams.consumer import Consumer, DeadEvent, EventsMissed
from .streams.event import Event
from .streams.events import emit, emit_async, on
from .streams.status import GroupStatus, StreamStatus
from .streams.stream import Stream
from .workflows.current import CurrentStep, current_step
from .workflows.journal import journal
from .workflows.reading import RunNotFound
from .workflows.run import WorkflowRun
from .workflows.status import RunStatus, StepStatus
from .workflows.workflow import Workflow

__all__ = [
    "Alert",
    "Batch",
    "BatchNotFound",
    "BatchResults",
    "BatchStatus",
    "Breaker",
    "Call",
    "ConfigurationError",
    "Consumer",
    "CurrentStep",
    "DeadEvent",
    "Event",
    "EventsMissed",
    "Failure",
    "FoundJobs",
    "GroupStatus",
    "JobAborted",
    "JobFailed",
    "JobHandle",
    "JobNotFound",
    "LaterError",
    "NoWorkerWarning",
    "Occurrence",
    "PartialCall",
    "Provider",
    "Reply",
    "RetryAfter",
    "RoomStatus",
    "Rule",
    "RunNotFound",
    "RunStatus",
    "Schedule",
    "ScheduleNotFound",
    "ScheduleStatus",
    "SchemaError",
    "SerializationError",
    "StepStatus",
    "StoreUnavailable",
    "Stream",
    "StreamStatus",
    "WaitTimeout",
    "WaitedTooLong",
    "WaitingRoom",
    "Workflow",
    "WorkflowRun",
    "check_quota",
    "coalesce",
    "current_batch",
    "current_occurrence",
    "current_step",
    "defer",
    "defer_async",
    "emit",
    "emit_async",
    "every",
    "find_jobs",
    "journal",
    "on",
    "on_alert",
    "waiting_room",
]
