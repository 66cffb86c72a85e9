"""Ids for jobs, and marks for their deliveries."""

from __future__ import annotations

import os
import random
import time


def new_id() -> str:
    """A version 7 UUID. It starts with the time, so an index of ids grows at one end and stays in the cache."""
    digits = ((time.time_ns() // 1_000_000).to_bytes(6, "big") + os.urandom(9)).hex()
    return f"{digits[:8]}-{digits[8:12]}-7{digits[12:15]}-8{digits[15:18]}-{digits[18:]}"


_noise = random.Random()  # a private one, since jobs may seed the shared generator
os.register_at_fork(after_in_child=_noise.seed)


def nonce() -> str:
    """Text that no other call gives, in any process. It is cheap, and not secret."""
    return _noise.randbytes(12).hex()
