"""Runs plain jobs in the test's process, through the worker's own runner. Timeouts do not apply."""

from __future__ import annotations

import asyncio
import inspect
from collections.abc import Callable, Sequence
from typing import Any

from ..core.calls import importable_name
from ..core.drivers import Run, Sandbox
from ..core.errors import Failure
from ..core.host_api import Host
from ..jobs.running import Declined
from ..runtime.runtime import WorkerRuntime
from ..storage.base import LONGEST_SLEEP
from .runner import Runner
from .templates import Template, loads


class LocalDriver(Runner):
    def __init__(self, host: Host, sandbox: Sandbox) -> None:
        super().__init__(WorkerRuntime(host), (), LONGEST_SLEEP)
        self._sandbox = sandbox

    @property
    def host(self) -> Host:
        return self.runtime.host

    def work(self) -> bool:
        if (taken := self.take()) and taken.start:
            completion = self.run(taken.job, taken.start, loads(taken.job.payload))
            self.settle([completion] if completion else [])
        return bool(taken) or self.taker.store_wait == 0

    def perform(self, task: str, template: Template, function: Callable[..., Any], args: Sequence[Any]) -> Any:
        try:
            result = super().perform(task, template, function, args)
        except Declined:
            raise
        except BaseException as error:
            self._sandbox.record(
                Run(task, args, template.kwargs, Failure.of(error) if isinstance(error, Exception) else None)
            )
            raise
        self._sandbox.record(Run(task, args, template.kwargs, None))
        return result

    def interrupts(self, error: BaseException) -> bool:
        """Ctrl-C, and pytest's own ways of ending a test."""
        return not isinstance(error, Exception | SystemExit | asyncio.CancelledError)

    def next_due(self) -> int | None:
        return self.taker.due_after(self._sandbox.now())

    def identify(self, target: object) -> str | None:
        return importable_name(target) if inspect.isfunction(target) or inspect.ismethod(target) else None

    def close(self) -> None:
        self.loop.close()
