"""Follows a job through ``Task.replace``, which gives its id to the last of the tasks that replace it."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from celery import canvas

from later_plugins.core.messages import Ticket
from later_plugins.runtime.arrival import job_id_of

from .internals import Chain
from .record_ref import HEADER, PART_HEADER, RecordRef


def hand_over(signature: Any, ticket: Ticket | None, part_of: str | None = None) -> None:
    """The last task is the job's next attempt, and a failure of any other fails the job."""
    leaves = list(_leaves(signature))
    for leaf in leaves:
        headers = {PART_HEADER: ticket.id if ticket else part_of}
        if ticket and (leaf is leaves[-1] or leaf.id == job_id_of(ticket)):
            headers = {HEADER: RecordRef(ticket.store, ticket.id, ticket.attempt + 1).dumps()}
        leaf.set(headers={**(leaf.options.get("headers") or {}), **headers})


def _leaves(signature: Any) -> Iterator[Any]:
    if not isinstance(signature, Chain | canvas.group | canvas.chord):
        yield signature
        return
    tasks = signature.tasks
    for part in [tasks] if isinstance(tasks, canvas.Signature) else tasks:
        yield from _leaves(part)
    if isinstance(signature, canvas.chord):
        yield from _leaves(signature.body)
