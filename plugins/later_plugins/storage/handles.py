"""What the handles on jobs, batches and runs have in common: each reaches the store of its own app."""

from __future__ import annotations

from typing import Any, ClassVar, TypeVar

from .base import Store
from .current import Runtime, runtime_with

H = TypeVar("H", bound="Handle")


class Handle:
    """One that was made from a bare id, or came from another process, looks for its app each time it is used."""

    id: str
    _noun: ClassVar[str]
    _known_runtime: ClassVar[Runtime | None] = None

    def _in(self: H, runtime: Runtime | None) -> H:
        vars(self)["_known_runtime"] = runtime
        return self

    @property
    def _runtime(self) -> Runtime:
        return self._known_runtime or runtime_with(self._is_in, f"the {self._noun} {self.id!r}")

    def _is_in(self, store: Store) -> object:
        raise NotImplementedError

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_known_runtime"}
