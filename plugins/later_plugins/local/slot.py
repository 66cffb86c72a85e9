"""Memory that a child shares with its supervisor, which can read it even when the child is stuck or dead."""

from __future__ import annotations

import ctypes
import json
import mmap
from typing import NamedTuple


class Holding(NamedTuple):
    """The job that a child has taken."""

    id: str
    token: str
    task: str
    timeout: int | None
    retry_in: int | None
    """The wait before its next attempt, should this one time out."""

    @property
    def label(self) -> str:
        return f"{self.task}[{self.id}]"


class Slot(ctypes.Structure):
    """Times are ``time.monotonic()``, and zero where there is none."""

    stop: bool
    """The child is to take no more jobs."""
    deadline: float
    """When the running job's time is up."""
    idle: float
    """When the child began a look that found nothing; zero while it works."""
    worked: float
    """When it last had a job."""

    _fields_ = (
        ("stop", ctypes.c_bool),
        ("deadline", ctypes.c_double),
        ("idle", ctypes.c_double),
        ("worked", ctypes.c_double),
        ("_job", ctypes.c_char * 32_768),  # two names at their limit, fully escaped
    )

    @classmethod
    def shared(cls) -> Slot:
        return cls.from_buffer(mmap.mmap(-1, ctypes.sizeof(cls)))

    def hold(self, job: Holding | None) -> None:
        self._job = json.dumps(job).encode() if job else b""

    def holding(self) -> Holding | None:
        try:
            return Holding(*json.loads(self._job))
        except (ValueError, TypeError):  # empty, or half written
            return None
