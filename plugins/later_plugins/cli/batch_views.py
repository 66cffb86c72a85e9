"""A batch as JSON."""

from __future__ import annotations

from typing import Any
from urllib.parse import unquote

from ..batches.record import BatchRecord
from ..batches.results import BatchStatus
from .output import moment


def condition(batch: BatchRecord) -> str:
    if not batch.done:
        return "open" if batch.open else "running"
    if batch.failed or batch.aborted or batch.failed_callbacks:
        return "failed"
    return "cancelled" if batch.cancelled or batch.stopped else "succeeded"


def document(batch: BatchRecord) -> dict[str, Any]:
    return {
        "id": batch.name,
        "state": condition(batch),
        **vars(BatchStatus.of(batch)),
        "parent": unquote(batch.parent["id"]) if batch.parent else None,
        "created": moment(batch.created),
        "kept_until": moment(batch.expires) if batch.done else None,
    }
