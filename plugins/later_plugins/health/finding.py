"""What a check has found."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Finding:
    check: str
    level: Literal["ok", "skipped", "warning", "fault"]
    message: str
    fix: str | None = None
    room: str | None = None
    key: str | None = None
    job: str | None = None
    """The running job that holds the others up."""
