"""The names that the three packages export."""

from .current import CurrentStep, current_step
from .journal import journal
from .reading import RunNotFound
from .run import WorkflowRun
from .status import RunStatus, StepStatus
from .workflow import Workflow

__all__ = [
    "CurrentStep",
    "RunNotFound",
    "RunStatus",
    "StepStatus",
    "Workflow",
    "WorkflowRun",
    "current_step",
    "journal",
]
