"""Memory that a child shares with its supervisor, which can read it even when the child is stuck or dead."""

from __future__ import annotations

import ctypes
import json
import mmap
from collections.abc import Sequence
from typing import NamedTuple

from .store import HANDFUL, Ending

_LONGEST_RESULT = 4_095


class Holding(NamedTuple):
    """A job that a child has taken."""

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
    begun: int
    """How many of the jobs that it holds have begun."""
    taking: bytes
    """The token under which it is taking jobs that it does not yet hold."""

    _fields_ = (
        ("stop", ctypes.c_bool),
        ("deadline", ctypes.c_double),
        ("idle", ctypes.c_double),
        ("worked", ctypes.c_double),
        ("begun", ctypes.c_int),
        ("taking", ctypes.c_char * 64),
        ("_succeeded", ctypes.c_int),
        ("_results", ctypes.c_char * (_LONGEST_RESULT + 1) * HANDFUL),
        ("_jobs", ctypes.c_char * (32_768 * HANDFUL)),  # each has two names, at their limit and fully escaped
    )

    @classmethod
    def shared(cls) -> Slot:
        return cls.from_buffer(mmap.mmap(-1, ctypes.sizeof(cls)))

    def hold(self, jobs: Sequence[Holding]) -> None:
        self._jobs = b""
        self.begun = self._succeeded = 0
        self._jobs = json.dumps(jobs).encode()
        self.taking = b""

    def holding(self) -> list[Holding]:
        try:
            return [Holding(*job) for job in json.loads(self._jobs)]
        except (ValueError, TypeError):  # empty, or half written
            return []

    def note(self, ending: Ending) -> bool:
        """Keep the running job's ending, so that it outlives the child. False unless it is a success that fits."""
        result = (ending.value or "").encode()
        if ending.state != "succeeded" or ending.failure or len(result) > _LONGEST_RESULT:
            return False
        self._results[self._succeeded].value = result
        self._succeeded += 1
        return True

    def results(self) -> list[str | None]:
        """Those of the first jobs that it holds."""
        return [result.value.decode() or None for result in self._results[: self._succeeded]]
