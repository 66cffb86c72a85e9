"""Sends a batch's members to the store, at once or when a transaction commits."""

from __future__ import annotations

import logging
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from ..core.errors import ConfigurationError
from ..core.host_api import Host
from ..core.text import escape
from ..jobs.no_worker import no_worker_warning
from ..jobs.publishing import publish
from ..jobs.transactions import Transaction, pending
from ..storage.base import Store
from .pacing import Pacer
from .record import Member
from .results import not_found
from .store import batch_store

log = logging.getLogger("later")


@dataclass(eq=False)
class _Unsent:
    """Members that wait for a commit."""

    sender: MemberSender
    ids: dict[str, str]


class MemberSender:
    def __init__(self, batch_id: str) -> None:
        self._id, self._pacer = batch_id, Pacer()
        self._clashes: list[str] = []
        self._unsent: dict[str, _Unsent] = {}
        """By key, the chunks that hold its members until a commit."""

    def send(self, store: Store, host: Host, members: list[Member], *, filling: bool) -> list[str]:
        """Gives their job ids. ``filling`` is whether they come from the batch's own block."""
        reply = batch_store(store).add(escape(self._id), members, filling=filling, claim=host.broker)
        if reply.result is None:
            raise not_found(self._id, store)
        (self._pacer.publish if filling else publish)(store, host, reply.outgoing)
        if not (reply.result["workers"] or host.eager) and (warning := no_worker_warning(store, host.broker)):
            log.warning("%s", warning)
        ids = list(reply.result["ids"])
        self._clashes += (str(member.key) for member, job_id in zip(members, ids, strict=True) if not job_id)
        return ids

    def send_on_commit(
        self, transaction: Transaction, store: Callable[[], Store], host: Host, members: list[Member], *, filling: bool
    ) -> list[str]:
        """The batch may not be open yet, so its ``store`` is asked for then."""
        chunk, ids = _Unsent(self, {}), []
        for key, job in members:
            earlier = self._unsent.get(key) if key else None
            if key and not (earlier is chunk or (earlier and earlier in pending(_Unsent))):
                self._unsent[key], chunk.ids[key] = chunk, job["id"]
            ids.append(self._unsent[key].ids[key] if key else job["id"])
        transaction.after_commit(partial(self._commit, store, host, members, filling), chunk)
        return ids

    def ahead_of_unsent(self, transaction: Transaction, action: Callable[[], object]) -> None:
        """Do something at the commit, before any of the members that wait for it are sent."""
        unsent = [chunk for chunk in pending(_Unsent) if chunk.sender is self]
        transaction.after_commit(action, ahead_of=unsent[-1] if unsent else None)

    def flush(self) -> None:
        self._pacer.flush()

    def refuse_clashes(self) -> None:
        clashes, self._clashes = self._clashes, []
        if clashes:
            raise ConfigurationError(
                f"key={clashes[0]!r} is the id under which another member of the batch is filed, so its call was not "
                "added: give it another key"
            )

    def _commit(self, store: Callable[[], Store], host: Host, members: list[Member], filling: bool) -> None:
        self._unsent.clear()
        self.send(store(), host, members, filling=filling)
