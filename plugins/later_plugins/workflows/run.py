"""A handle on one run of a workflow."""

from __future__ import annotations

import json
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

from ..core import resultjson
from ..core.durations import Duration, seconds
from ..core.errors import Failure
from ..core.host_api import Host
from ..core.records import load
from ..core.text import check_name
from ..jobs.publishing import eager_host, publish
from ..storage.base import Store
from ..storage.handles import Handle
from ..storage.senders import async_form
from ..storage.threads import in_thread
from .graph import Graph
from .reading import not_found, read
from .status import RunStatus, status_of
from .store import workflow_store


@dataclass(frozen=True)
class WorkflowRun(Handle):
    """A run, by its id. It works in any process, with or without the workflow's code."""

    id: str
    _noun = "workflow run"

    def __post_init__(self) -> None:
        self._in(getattr(self.id, "_known_runtime", None))
        object.__setattr__(self, "id", check_name(getattr(self.id, "id", self.id), "a run id").strip().lower())

    def status(self) -> RunStatus:
        return status_of(self._runtime.store, self.id)

    def results(self) -> dict[str, Any]:
        """What the steps that have succeeded so far returned, by name."""
        return {name: resultjson.decode(text) for name, text in self._each("result")}

    def errors(self) -> dict[str, Failure]:
        """Why each step that failed or expired did so, by name."""
        return {name: load(Failure, json.loads(text)) for name, text in self._each("failure")}

    def wait(self, timeout: Duration | None = None) -> RunStatus:
        """Wait until no step can run any more, whether or not all succeeded."""
        return self._wait(seconds(timeout), lambda: None)

    async def wait_async(self, timeout: Duration | None = None) -> RunStatus:
        limit = seconds(timeout)
        return await in_thread(lambda check: self._wait(limit, check))

    def retry(self) -> int:
        """Resume from the steps that failed, expired or were cancelled, and return how many there are."""
        return self._change("retry")

    def cancel(self) -> bool:
        """Stop every step that has not started. False if the run had ended."""
        return bool(self._change("cancel"))

    status_async = async_form(status)
    retry_async = async_form(retry)
    cancel_async = async_form(cancel)

    def _change(self, action: Literal["cancel", "retry"]) -> int:
        # Without a call to learn the host from, publishing is left to the workers.
        runtime = self._runtime
        return change(runtime.store, eager_host(runtime), self.id, action)

    def _is_in(self, store: Store) -> bool:
        try:
            read(store, self.id)
        except LookupError:
            return False
        return True

    def _each(self, part: str) -> list[tuple[str, str]]:
        store = self._runtime.store
        names = Graph.loads(read(store, self.id, ["graph"])[1][0]).names
        _, texts = read(store, self.id, [f"{part}:{place}" for place in range(len(names))])
        return [(name, text) for name, text in zip(names, texts, strict=True) if text]

    def _wait(self, timeout: float | None, check: Callable[[], None]) -> RunStatus:
        store = self._runtime.store

        def look() -> RunStatus | None:
            check()
            status = status_of(store, self.id) if read(store, self.id)[0].ended else None
            return status if status and status.done else None  # it may have been retried between the two reads

        return store.wait_for(f"run:{self.id}", look, timeout, f"workflow run {self.id}")


def change(store: Store, host: Host | None, run_id: str, action: Literal["cancel", "retry"] | None) -> int:
    """Apply ``action``, then see the run's chores through. With a ``host``, also publish what they launch."""
    counts: list[int] = []
    more = True
    while more:
        reply = workflow_store(store).change(run_id, action, claim=host.broker if host else None)
        if reply.result is None:
            if action:
                raise not_found(store, run_id)
            break
        counts.append(reply.result["count"])
        if host:
            publish(store, host, reply.outgoing)
        # Eager jobs have just run, and may have left chores that no pump will do.
        action, more = None, reply.result["more"] or bool(host and host.eager and reply.outgoing)
    return sum(counts)
