"""Memory that a child shares with its supervisor, which can read it even when the child is stuck or dead."""

from __future__ import annotations

import ctypes
import json
import mmap
from typing import NamedTuple

from ..core.records import to_json
from ..jobs.attempts import Completion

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
    taking: bytes
    """The token under which it is taking a job that it does not yet hold."""
    succeeded: bool
    """The job that it holds has, with ``result``."""
    result: bytes

    _fields_ = (
        ("stop", ctypes.c_bool),
        ("deadline", ctypes.c_double),
        ("idle", ctypes.c_double),
        ("worked", ctypes.c_double),
        ("taking", ctypes.c_char * 64),
        ("succeeded", ctypes.c_bool),
        ("result", ctypes.c_char * (_LONGEST_RESULT + 1)),
        ("_job", ctypes.c_char * 32_768),  # it has two names, at their limit and fully escaped
    )

    @classmethod
    def shared(cls) -> Slot:
        return cls.from_buffer(mmap.mmap(-1, ctypes.sizeof(cls)))

    def hold(self, job: Holding | None) -> None:
        self._job = b""
        self.succeeded = False
        self._job = to_json(job).encode()
        self.taking = b""

    def holding(self) -> Holding | None:
        try:
            return Holding(*json.loads(self._job))
        except (ValueError, TypeError):  # empty, or half written
            return None

    def note(self, completion: Completion) -> bool:
        """Keep the job's completion, so that it outlives the child. False unless it is a success that fits."""
        result = (completion.value or "").encode()
        if completion.state != "succeeded" or completion.failure or len(result) > _LONGEST_RESULT:
            return False
        self.result, self.succeeded = result, True
        return True
