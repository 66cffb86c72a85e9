"""How an attempt begins and ends: the store's verdict, and the worker's report."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from .record import Needs


@dataclass
class Verdict:
    """What a worker must do with the job in its hands. After ``park`` the store has it."""

    action: Literal["run", "park", "drop", "id_in_use", "unknown"]
    state: str
    refusal: str | None = None
    """Why the job can never pass, and must fail instead of running."""
    owner: dict[str, Any] | None = None
    keeps_result: bool = False
    needs: Needs | None = None
    rooms_digest: str | None = None
    rules: Mapping[str, bool] = field(default_factory=dict)
    """The definitions that it was charged by, each as ``<room> <id>``."""
    turns: dict[str, Any] | None = None

    def __post_init__(self) -> None:
        self.rules = self.rules or {}  # Lua's empty table may come as a list


@dataclass
class Completion:
    """What became of an attempt. Only ``retrying`` spends a retry."""

    id: str
    token: str
    state: Literal[
        "succeeded",
        "failed",
        "cancelled",
        "expired",
        "retrying",
        "returned",
        "lost",
        "unknown_task",
        "parked",
        "announced",
    ]
    """``announced``: the job had ended in the store, at ``attempt``, and its host has now been told."""
    value: str | None = None
    failure: str | None = None
    """With ``returned``: that it killed its process, which it may do only so often."""
    detail: str | None = None
    next: Mapping[str, Any] | None = None
    """With ``retrying``: the next attempt's fields. Without them, its host sends it.

    With ``parked``: the ``needs`` of the turn that it waits for, and its ``turns``.
    """
    unstarted: bool = False
    """The body never began, so the start is taken back."""
    attempt: int | None = None
    """Lets a host end an attempt that was never started."""
    unseen: bool = False
    """The job ends, and its host has yet to be told."""

    @classmethod
    def unbegun(cls, job_id: str, token: str) -> Completion:
        return cls(job_id, token, "returned", detail="handed back before it began", unstarted=True)
