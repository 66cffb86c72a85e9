"""A batch as JSON."""

from __future__ import annotations

from typing import Any
from urllib.parse import unquote

from ..api import BatchStatus
from ..batches.queries import BatchRecord, condition
from .output import moment


def document(batch: BatchRecord) -> dict[str, Any]:
    return {
        "id": batch.name,
        "state": condition(batch),
        **vars(BatchStatus.of(batch)),
        "parent": unquote(batch.parent["id"]) if batch.parent else None,
        "created": moment(batch.created),
        "kept_until": moment(batch.expires) if batch.done else None,
    }
