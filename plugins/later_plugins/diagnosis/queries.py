"""Read-only views of what is wrong."""

from ..health.finding import Finding
from .checks import findings
from .jobs import arguments_of, arguments_of_each, owner_of, worker_of
from .stuck import held_keys
from .tasks import unknown_tasks

__all__ = [
    "Finding",
    "arguments_of",
    "arguments_of_each",
    "findings",
    "held_keys",
    "owner_of",
    "unknown_tasks",
    "worker_of",
]
