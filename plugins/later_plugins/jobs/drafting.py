"""From a call to the draft that a store launches."""

from __future__ import annotations

from typing import Any

from ..core.calls import Call
from ..core.errors import SerializationError
from ..core.ids import new_id
from ..core.secrets import secrets_of, to_mask
from .plugins import plugins
from .record import Draft, draft_of

MAX_PAYLOAD = 16 * 1024 * 1024 + 65_536  # 12 MiB in base64, and the headers


def draft(call: Call, job_id: str | None = None, **fields: Any) -> Draft:
    """Serialize a call. ``fields`` are those of the record, such as ``owner`` or ``due``."""
    job_id = job_id or new_id()
    message = call.host.serialize(call, job_id)
    if len(message.payload) > MAX_PAYLOAD:
        raise SerializationError(f"the arguments of {call.task} take more than 12 MiB: pass a reference")
    if not (call.host.eager or message.held_by_host or message.rewritten):
        for plugin in plugins():
            if plugin.prepare:
                fields.update(plugin.prepare(call))
    body = None if call.target is None else call.host.signature_of(call.target)
    fields["masked"] = to_mask(secrets_of(body) if call.args else None)
    if call.tags:
        fields["tags"] = list(call.tags)
    return draft_of(job_id, message, fields)
