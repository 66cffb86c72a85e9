"""The error tree."""

from __future__ import annotations

import traceback
from dataclasses import dataclass

_MAX_MESSAGE = 4_000
_MAX_TRACEBACK = 16_000


@dataclass(frozen=True)
class Failure:
    """Why a job did not succeed, as text that any process can read."""

    type: str
    message: str
    traceback: str = ""

    @classmethod
    def of(cls, error: BaseException, trace: str | None = None) -> Failure:
        try:
            message = str(error)
        except Exception:  # a broken __str__ must not hide the failure itself
            message = "<unprintable>"
        trace = trace or "".join(traceback.format_exception(error))
        return cls(type(error).__name__, message[:_MAX_MESSAGE], trace[-_MAX_TRACEBACK:])

    @property
    def summary(self) -> str:
        """For a job's history. Redis cannot read JSON with half a surrogate pair, as a file's name may have."""
        return str(self)[:200].encode(errors="backslashreplace").decode()

    def __str__(self) -> str:
        return f"{self.type}: {self.message}"


class LaterError(Exception):
    """The base of every error that this library raises."""


class ConfigurationError(LaterError, ValueError):
    """A setting, declaration or argument cannot work as written."""


class SerializationError(LaterError, ValueError):
    """A value cannot be stored unchanged."""


class SchemaError(LaterError, ValueError):
    """An event does not fit its stream's schema."""


class StoreUnavailable(LaterError):
    """The store cannot be reached or written just now."""


class BatchNotFound(LaterError, LookupError):
    """The batch is unknown, cleared or expired."""


class JobNotFound(LaterError, LookupError):
    """The job is unknown, or its record has expired."""


class WaitTimeout(LaterError, TimeoutError):
    """A wait ran out."""


class JobAborted(LaterError):
    """What Celery or RQ is told of a job that failed in the store, as when its worker was lost."""


class JobFailed(LaterError):
    """The job that was waited for ended without a result."""

    def __init__(self, job_id: str, failure: Failure) -> None:
        super().__init__(job_id, failure)
        self.job_id = job_id
        self.failure = failure

    def __str__(self) -> str:
        return f"job {self.job_id} did not succeed: {self.failure}"
