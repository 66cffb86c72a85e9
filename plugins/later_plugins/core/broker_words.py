"""A broker's stored name, such as ``celery:own``, in words. Only ``--json`` shows it as it is stored."""

from __future__ import annotations

_HOSTS = {"celery": "Celery", "rq": "RQ", "local": "plain Python", "here": "a caller that waits in its own process"}


def host_name(route: str) -> str:
    """``celery``, ``rq`` or ``local``, from a route or a broker's name."""
    return route.partition("|")[0].partition(":")[0]


def host_in_words(route: str) -> str:
    return _HOSTS.get(host_name(route), host_name(route))


def broker_in_words(broker: str) -> str:
    """The host, followed by its broker's address or ``broker_name`` if it has one."""
    place = broker.partition(":")[2].replace("%7C", "|")
    address, _, key_prefix = place.partition("#")
    if address == "own":
        place = "" if host_name(broker) == "local" else "its broker is the store"
        place += f", with the key prefix {key_prefix}" if key_prefix else ""
    return host_in_words(broker) + (f" ({place})" if place else "")
