"""What the engine of batches needs of a store. Each method is a query in the step's transaction, and decides nothing.

A batch's record is found by its id. Its callbacks and members are found by its uid, and may outlast the record.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

from ...jobs.engine.tables import ShareToDelete


class BatchTable(Protocol):
    def load(self, batch_id: str) -> str | None: ...

    def save(self, batch_id: str, timer: int, record: str) -> None: ...

    def delete(self, batch_id: str) -> None: ...

    def page(self, after: str) -> list[str]:
        """The next few ids of all, in order."""

    def due(self, time: int) -> list[str]:
        """A few of those that need a look by then, soonest first."""

    def next_due(self) -> int | None: ...


class CallbackTable(Protocol):
    def draft(self, uid: str, name: str) -> str | None: ...

    def set(self, uid: str, drafts: Mapping[str, str]) -> None: ...

    def delete(self, uid: str) -> None: ...


class MemberTable(Protocol):
    def add(self, uid: str, position: int, key: str, *, job: str | None = None, child: str | None = None) -> None: ...

    def id_of(self, uid: str, key: str) -> str | None:
        """The id of the member's job, or of the child batch that it is."""

    def is_child(self, uid: str, key: str) -> bool: ...

    def between(self, uid: str, start: int, stop: int) -> Sequence[tuple[str, str, str | None]]:
        """The key, job id and child id of each member at these positions, in order."""

    def end(self, uid: str, key: str, result: str | None, error: str | None, rerun: str | None) -> None:
        """``rerun`` is the draft that would run a failed member again."""

    def rerun(self, uid: str, key: str) -> str | None: ...

    def has_reruns(self, uid: str) -> bool: ...

    def forget_error(self, uid: str, key: str) -> bool:
        """Drop a member's error and rerun, and return whether it had an error."""

    def outcomes(self, uid: str, part: str, start: int, stop: int) -> str:
        """The ``results`` or ``errors`` at these positions, in order, as the text of a JSON object by key."""

    def discard(self, uid: str) -> None:
        """Note that all of a batch's members are to be deleted."""

    def next_discarded(self) -> str | None: ...

    def delete_some(self, uid: str, share: ShareToDelete) -> None: ...

    def forget_discarded(self, uid: str) -> None: ...


@dataclass
class Tables:
    batches: BatchTable
    callbacks: CallbackTable
    members: MemberTable
