"""The public names of this feature."""

from .occurrences import Occurrence, current_occurrence
from .recurring import Schedule, ScheduleNotFound, ScheduleStatus, every

__all__ = ["Occurrence", "Schedule", "ScheduleNotFound", "ScheduleStatus", "current_occurrence", "every"]
