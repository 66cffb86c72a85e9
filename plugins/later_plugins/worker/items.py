"""The followers of a coalesced call, on plain Python."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence

from ..core.messages import Outgoing
from ..jobs.attempts import Completion
from ..runtime.followers import Arguments, HostItems, Item
from .templates import Template, loads

Fail = Callable[[Outgoing, str, Template, BaseException], Completion]


class LocalItems(HostItems):
    def __init__(self, fail: Fail) -> None:
        self._fail = fail

    def arguments(self, jobs: Sequence[Outgoing], most_bytes: int) -> Iterator[Arguments | None]:
        for job in jobs:
            try:
                template = loads(job.payload)
            except (ValueError, TypeError, AttributeError):
                yield None
            else:
                yield template.args, template.kwargs

    def end(self, item: Item) -> Completion:
        if isinstance(item.result, BaseException):
            return self._fail(item.job, item.start.token, loads(item.job.payload), item.result)
        return item.completion()
