"""The job that this thread or task is running."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any

from ..storage.base import Store


@dataclass
class Running:
    store: Store
    id: str
    token: str
    owner: Mapping[str, Any] | None = None
    needs: Sequence[Mapping[str, Any]] = ()
    room_names: Mapping[Any, str] = field(default_factory=dict)
    """The name that each of its rooms goes by, for those declared without one."""

    def owned_by(self, kind: str) -> Mapping[str, Any] | None:
        return self.owner if self.owner and self.owner["kind"] == kind else None


running: ContextVar[Running | None] = ContextVar("later_running", default=None)
