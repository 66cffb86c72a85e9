"""Read-only views of what is wrong."""

from ..health.finding import Finding
from .checks import findings
from .jobs import arguments_of, arguments_of_each, owner_of, worker_of
from .stuck import Holder, StuckKey, held_keys, stuck_keys
from .tasks import UnknownTask, unknown_tasks

__all__ = [
    "Finding",
    "Holder",
    "StuckKey",
    "UnknownTask",
    "arguments_of",
    "arguments_of_each",
    "findings",
    "held_keys",
    "owner_of",
    "stuck_keys",
    "unknown_tasks",
    "worker_of",
]
