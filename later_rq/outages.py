"""Keeps a worker, and the job in its hands, through a time when RQ's own Redis is down or refuses writes."""

from __future__ import annotations

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar

from rq.version import VERSION

from later_plugins.core.errors import StoreUnavailable
from later_plugins.storage.redis_errors import is_outage

from .internals import is_stopping

if TYPE_CHECKING:
    _Worker = Any
else:
    _Worker = object

T = TypeVar("T")
log = logging.getLogger("later")

_PAUSE = 0.2
_TRIES_A_WARNING = 50


def retry_on_outage(command: Callable[[], T], unless: Callable[[], bool] = bool) -> T:
    """Repeat a command while RQ's Redis is down. An error would end the worker, with a dequeued job in its hands."""
    tries = 0
    while True:
        try:
            return command()
        except Exception as error:
            if not is_outage(error) or unless():
                raise
            if tries % _TRIES_A_WARNING == 0:
                what = "" if isinstance(error, StoreUnavailable) else "RQ's Redis is unavailable: "
                log.warning("%s%s; trying again", what, error)
        tries += 1
        time.sleep(_PAUSE)


@contextmanager
def _unless_down(what: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        if not is_outage(error):
            raise
        log.warning("%s was left out: %s", what, error)


class OutageMixin(_Worker):  # type: ignore[misc]
    """Each of these writes would end a stock worker, or fail a job that has not run or has returned."""

    def heartbeat(self, *args: Any, **kwargs: Any) -> None:
        self._later_retry(super().heartbeat, *args, **kwargs)

    def set_state(self, *args: Any, **kwargs: Any) -> None:
        self._later_retry(super().set_state, *args, **kwargs)

    def check_for_suspension(self, *args: Any, **kwargs: Any) -> None:
        self._later_retry(super().check_for_suspension, *args, **kwargs)

    def dequeue_job_and_maintain_ttl(self, *args: Any, **kwargs: Any) -> Any:
        return self._later_retry(super().dequeue_job_and_maintain_ttl, *args, **kwargs)

    def prepare_execution(self, *args: Any, **kwargs: Any) -> Any:
        return self._later_retry(super().prepare_execution, *args, **kwargs)

    def prepare_job_execution(self, *args: Any, **kwargs: Any) -> None:
        retry_on_outage(partial(super().prepare_job_execution, *args, **kwargs))

    def run_maintenance_tasks(self) -> None:
        with _unless_down("RQ's maintenance"):
            super().run_maintenance_tasks()

    def maintain_heartbeats(self, *args: Any, **kwargs: Any) -> None:
        with _unless_down("a job's heartbeat"):
            super().maintain_heartbeats(*args, **kwargs)

    def handle_execution_ended(self, *args: Any, **kwargs: Any) -> None:
        with _unless_down("a job's heartbeat"):
            super().handle_execution_ended(*args, **kwargs)

    def later_write_success(self, job: Any, write: Callable[[], None], record: Callable[[], None]) -> None:
        """Make RQ's ``write``, and ``record`` the success whatever comes of that. RQ would retry a job left started."""
        repeats, write = job.repeats_left, self._later_repeatable(write)

        def write_again() -> None:
            if self.connection.hget(job.key, "status") == b"started":  # or else only the reply was lost
                job.repeats_left = repeats
                write()

        try:
            try:
                write()
                return
            except Exception as error:
                if not is_outage(error):
                    raise
            finally:
                record()
            retry_on_outage(write_again)
        except Exception:
            job.retries_left = 0
            raise

    def later_retry_clean_up(self, write: Callable[[], None]) -> None:
        retry_on_outage(self._later_repeatable(write))

    def _later_repeatable(self, write: Callable[[], None]) -> Callable[[], None]:
        """RQ 2 forgets its execution before the write that cleans it up has gone through."""
        if not VERSION.startswith("2."):
            return write
        execution = self.execution

        def again() -> None:
            self.execution: Any = execution
            write()

        return again

    def _later_retry(self, method: Callable[..., T], *args: Any, **kwargs: Any) -> T:
        return retry_on_outage(lambda: method(*args, **kwargs), lambda: is_stopping(self))
