"""Which errors of a Redis client mean that the server cannot serve just now."""

from __future__ import annotations

import re

from redis import exceptions

from ..core.errors import StoreUnavailable

# The client strips some codes to choose a class and leaves others in the text. A code may also follow the words of a
# pipeline, of a transaction, or of Redis 6.2, which wraps whatever a command raises inside a script.
_CODE = re.compile(r"""(?:^|of pipeline caused error: \(?['"]?|discarded because of: |script: ?\d+: -?)([A-Z]{3,}) """)
_REFUSALS = frozenset(
    {"ASK", "BUSY", "CLUSTERDOWN", "LOADING", "MASTERDOWN", "MISCONF", "MOVED", "NOREPLICAS", "READONLY"}
    | {"TRYAGAIN", "UNBLOCKED"}
)
_DENIED_IN_SCRIPT = re.compile("ACL failure in script|The user executing the script can't")
_UNREACHABLE = (
    StoreUnavailable,
    exceptions.ConnectionError,
    exceptions.TimeoutError,
    exceptions.ReadOnlyError,
    exceptions.AskError,
    exceptions.TryAgainError,
    exceptions.ClusterError,
    exceptions.RedisClusterException,  # no node answers, or none has the slot
)


def is_outage(error: BaseException) -> bool:
    """Whether Redis is down or is refusing, so that the same command may work later. For any client's errors."""
    return isinstance(error, _UNREACHABLE) or bool(_codes(error) & _REFUSALS) or is_full(error) or is_denied(error)


def is_full(error: BaseException) -> bool:
    return isinstance(error, exceptions.OutOfMemoryError) or "OOM" in _codes(error)


def is_denied(error: BaseException) -> bool:
    """An outage that lasts until someone mends a password or an ACL."""
    if isinstance(error, exceptions.AuthenticationError | exceptions.NoPermissionError):
        return True
    return isinstance(error, exceptions.ResponseError) and bool(_DENIED_IN_SCRIPT.search(str(error)))


def is_withheld(error: BaseException) -> bool:
    """Whether a server that is serving will not run this command: an ACL forbids it, or it has no such command."""
    if isinstance(error, exceptions.NoPermissionError):
        return True
    return isinstance(error, exceptions.ResponseError) and not is_outage(error)


def _codes(error: BaseException) -> set[str]:
    return set(_CODE.findall(str(error))) if isinstance(error, exceptions.ResponseError) else set()
