"""The followers of a coalesced call, on plain Python."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence

from ..core.messages import Outgoing
from ..jobs.attempts import Completion
from ..runtime.followers import HostItems, Item, ItemCall
from .templates import Template, loads

Fail = Callable[[Outgoing, str, Template, BaseException], Completion]


class LocalItems(HostItems):
    def __init__(self, leader: Template, fail: Fail) -> None:
        self._fail, self.time_limit = fail, leader.timeout

    def calls(self, jobs: Sequence[Outgoing], most_bytes: int) -> Iterator[ItemCall | None]:
        for job in jobs:
            try:
                template = loads(job.payload)
            except (ValueError, TypeError, AttributeError):
                yield None
            else:
                yield ItemCall(template.args, template.kwargs, template.timeout, template.trace)

    def end(self, item: Item) -> Completion:
        if isinstance(item.result, BaseException):
            return self._fail(item.job, item.start.token, loads(item.job.payload), item.result)
        return item.completion()
