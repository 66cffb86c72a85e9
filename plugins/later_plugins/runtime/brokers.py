"""The name by which the senders and workers of one broker know each other's jobs."""

from __future__ import annotations

import re
from urllib.parse import unquote

from ..core.host_api import Host
from ..core.regexes import regex
from ..core.settings import settings
from ..storage.current import current_store

_AROUND_A_URL = regex(r"([^:]*:[^:]*://)([\w+.-]+)://(.*)(:(?:None|\d+)/[^:]*)", re.DOTALL)
"""The name of a broker whose transport reads its own URL, which then stands whole in place of the host."""
_SECRET = r"[\w.-]*(?:password|passwd|pwd|secret|token|(?:api|access|account|private)_?key|mechanismproperties)"
_SECRET_OPTION = regex(rf"(?<=[?&])(?:{_SECRET})=[^&]*&?", re.IGNORECASE)
_ODBC_SECRET = regex(rf"(?<=[;=]) *(?:{_SECRET}) *= *(?:\{{(?:[^}}]|\}}\}})*\}}|[^;]*);?", re.IGNORECASE)
_LOGIN = regex(r"\A[^/?]*?:(?!\d+(?:,[^/@]*)?/[^@]*\?[^@]*=).*@", re.DOTALL)
"""A user with a password, which may hold any character. A port, and then an ``@`` in an option, is not one."""
_AZURE_KEY = regex(r"\A(?!(?:defaultazure|managedidentity)credential@).*@", re.DOTALL | re.IGNORECASE)


def broker_name(host: Host, kind: str, location: str, key_prefix: str = "") -> str:
    """A broker that is also the store needs no address, so it may go by different ones on different machines."""
    name = settings().broker_name
    if name is None:
        own = current_store(host).address == location
        name = ("own" if own else location) + (f"#{key_prefix}" if key_prefix else "")
    return _without_secrets(f"{kind}:{name}".replace("|", "%7C"))


def renamed(stored: str, current: str) -> str:
    """Today's name for a broker that format 1 knew as ``stored``, in a process whose own broker is ``current``.

    Format 1 kept a URL's secrets, and left out the region and the prefix of queues, which only a host can supply.
    """
    name = _without_secrets(stored)
    return current if current.startswith(f"{name}?") else name


def _without_secrets(name: str) -> str:
    """Any other name comes back unchanged, since stored jobs are addressed to it."""
    if not (parts := _AROUND_A_URL.fullmatch(name)):
        return name
    head, scheme, rest, tail = parts.groups()
    if scheme.startswith("azure"):
        return f"{head}{scheme}://{_AZURE_KEY.sub('', rest)}{tail}"
    if _SECRET_OPTION.search(rest):
        rest = _SECRET_OPTION.sub("", rest).rstrip("?&")
    if "odbc_connect=" in rest:
        rest = "&".join(map(_without_odbc_secret, rest.split("&")))
    return f"{head}{scheme}://{_LOGIN.sub('', rest)}{tail}"


def _without_odbc_secret(option: str) -> str:
    text = unquote(option.replace("+", " "))
    return _ODBC_SECRET.sub("", text).replace("|", "%7C") if _ODBC_SECRET.search(text) else option
