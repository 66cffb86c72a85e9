"""Ids for jobs."""

from __future__ import annotations

import os
import time


def new_id() -> str:
    """A version 7 UUID. It starts with the time, so an index of ids grows at one end and stays in the cache."""
    digits = ((time.time_ns() // 1_000_000).to_bytes(6, "big") + os.urandom(9)).hex()
    return f"{digits[:8]}-{digits[8:12]}-7{digits[12:15]}-8{digits[15:18]}-{digits[18:]}"
