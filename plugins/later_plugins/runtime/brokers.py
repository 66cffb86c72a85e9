"""The name by which the senders and workers of one broker know each other's jobs."""

from __future__ import annotations

from ..core.hosts import Host
from ..core.settings import settings
from ..storage.current import current_store


def broker_name(host: Host, kind: str, location: str, key_prefix: str = "") -> str:
    """A broker that is also the store needs no address, so it may go by different ones on different machines."""
    name = settings().broker_name
    if name is None:
        own = current_store(host).address == location
        name = ("own" if own else location) + (f"#{key_prefix}" if key_prefix else "")
    return f"{kind}:{name}".replace("|", "%7C")
