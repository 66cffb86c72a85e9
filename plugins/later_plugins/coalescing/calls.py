"""One call of a body with ``@coalesce``: its items, and what became of each."""

from __future__ import annotations

import weakref
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any

from ..core.errors import ConfigurationError, JobAborted
from ..rooms.entries import Entry


class Items:
    """The first is that of the job which its host is running."""

    def __init__(self, name: str, values: list[Any]) -> None:
        self._name, self.values = name, values
        self.running = False
        self.results: list[Any] | None = None
        """A value or an exception for each item, once the body has ended."""
        self.span: Callable[[int], AbstractContextManager[object]] = nullcontext
        """Goes around the body, and is given the number of items."""

    @contextmanager
    def in_body(self) -> Iterator[None]:
        self.running = True
        try:
            with self.span(len(self.values)):
                yield
        except BaseException as error:
            self.results = [error] * len(self.values)
            raise
        finally:
            self.running = False

    def keep(self, returned: object) -> None:
        count = len(self.values)
        if returned is None:
            returned = [None] * count
        elif isinstance(returned, Iterator):
            returned = list(returned)
        if not isinstance(returned, list | tuple) or len(returned) != count:
            found = f"{len(returned)} results" if isinstance(returned, list | tuple) else type(returned).__name__
            raise ConfigurationError(
                f"{self._name} was given {count} item(s) and returned {found}: return None, or a list with a result "
                "or an exception for each item"
            )
        self.results = [_as_result(each) for each in returned]

    def own_result(self) -> Any:
        """Returns or raises the first item's."""
        assert self.results
        if isinstance(self.results[0], BaseException):
            raise self.results[0]
        return self.results[0]


def _as_result(value: object) -> object:
    """``asyncio.gather`` may give a ``CancelledError``, which raised here would end more than its item."""
    return JobAborted(repr(value)) if isinstance(value, BaseException) and not isinstance(value, Exception) else value


gathered: weakref.WeakKeyDictionary[Entry, Items] = weakref.WeakKeyDictionary()
"""For each job in this process that leads a call."""
