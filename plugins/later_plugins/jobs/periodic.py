"""What a feature gives the pumps to do."""

from __future__ import annotations

from typing import Protocol


class PeriodicWork(Protocol):
    """Work that a pump does in Python, between its steps."""

    def beat(self) -> None:
        """Called when the pump starts and three times a lease."""

    def tick(self) -> int | None:
        """Do a bounded share of what is due, and return the milliseconds until there is more."""
