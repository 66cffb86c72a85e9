"""Ids for jobs, and marks for their deliveries."""

from __future__ import annotations

import os
import random
import time
from datetime import datetime


def new_id() -> str:
    """A version 7 UUID. It starts with the time, so an index of ids grows at one end and stays in the cache."""
    digits = ((time.time_ns() // 1_000_000).to_bytes(6, "big") + os.urandom(9)).hex()
    return f"{digits[:8]}-{digits[8:12]}-7{digits[12:15]}-8{digits[15:18]}-{digits[18:]}"


_noise = random.Random()  # a private one, since jobs may seed the shared generator
os.register_at_fork(after_in_child=_noise.seed)
_MARK = 6
_worker_mark = "0" * _MARK


def nonce() -> str:
    """Text that no other call gives, in any process. It is cheap, and not secret."""
    return _noise.randbytes(9).hex() + _worker_mark


def new_worker_id() -> str:
    """The nonces of this process and its forks end as this id does, so a job's token names its worker."""
    global _worker_mark
    _worker_mark = _noise.randbytes(_MARK // 2).hex()
    return nonce()


def is_token_of(token: str, worker_id: str) -> bool:
    """A token is a nonce, which may be followed by ``-<number>``, and in a follower's by ``+<its leader's id>``."""
    return token.partition("+")[0].partition("-")[0].endswith(worker_id[-_MARK:])


def microseconds() -> int:
    return time.time_ns() // 1_000


def send_time(moment: datetime | None = None) -> str:
    """Now or ``moment``, by this machine's clock: microseconds, as text that sorts and that Lua cannot round."""
    return f"{microseconds() if moment is None else round(moment.timestamp() * 1_000_000):016d}"
