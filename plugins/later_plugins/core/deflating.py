"""Shortens a stored Celery message, most of which is the same in every job. The command reads them without Celery."""

from __future__ import annotations

import zlib
from binascii import a2b_base64, b2a_base64

_MARK = "z"
_LONGEST = 4096
"""A longer message is mostly its arguments, which are not worth the time."""
_WINDOW_BITS = -12

# Stored messages refer to this text, so it can never change. Another would need another mark.
# It starts with the end of a body that has no canvas, in the three ways that base64 may cut it.
_COMMON = (
    b"ImNhbGxiYWNrcyI6IG51bGwsICJlcnJiYWNrcyI6IG51bGwsICJjaGFpbiI6IG51bGwsICJjaG9yZCI6IG51bGx9XQ=="
    b"eyJjYWxsYmFja3MiOiBudWxsLCAiZXJyYmFja3MiOiBudWxsLCAiY2hhaW4iOiBudWxsLCAiY2hvcmQiOiBudWxsfV0="
    b'{"body":"W1sIHsiY2FsbGJhY2tzIjogbnVsbCwgImVycmJhY2tzIjogbnVsbCwgImNoYWluIjogbnVsbCwgImNob3JkIjogbnVsbH1d",'
    b'"content_type":"application/json","content_encoding":"utf-8","headers":{"lang":"py","task":"","id":"",'
    b'"shadow":null,"eta":null,"expires":null,"group":null,"group_index":null,"retries":0,"timelimit":[null,null],'
    b'"root_id":"","parent_id":null,"argsrepr":"(,)","kwargsrepr":"{}","origin":"gen","ignore_result":false,'
    b'"ignore_result":true,"replaced_task_nesting":0,"stamped_headers":null,"stamps":{}},'
    b'"properties":{"correlation_id":"","reply_to":"","priority":0,"delivery_mode":2,"message_id":"later-"},'
    b'"delivery":{"exchange":"","routing_key":"celery"}}'
)


def deflated(json_object: str) -> str:
    if len(json_object) > _LONGEST:
        return json_object
    packer = zlib.compressobj(3, zlib.DEFLATED, _WINDOW_BITS, 4, zdict=_COMMON)
    packed = _MARK + b2a_base64(packer.compress(json_object.encode()) + packer.flush(), newline=False).decode()
    return min(json_object, packed, key=len)


def inflated(stored: str) -> str:
    """Raises ``ValueError`` if it is damaged."""
    if not stored.startswith(_MARK):
        return stored
    try:
        return zlib.decompressobj(_WINDOW_BITS, zdict=_COMMON).decompress(a2b_base64(stored[1:]), 4 * _LONGEST).decode()
    except zlib.error as error:
        raise ValueError(f"the stored message is damaged: {error}") from None
