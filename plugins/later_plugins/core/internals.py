"""Checks that a host still has the names which it does not promise to keep, whatever its version."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from pkgutil import resolve_name
from typing import Any, NamedTuple

from .errors import ConfigurationError


class Internals(NamedTuple):
    installed: str
    """The host and its version."""
    tested: str
    imports: Mapping[str, str]
    """Each as ``module:name``, by the name that we know it by."""

    def load(self, name: str) -> Any:
        """For a module's ``__getattr__``. A sender then never imports what only a worker needs."""
        if name not in self.imports:
            raise AttributeError(name)
        if (found := _resolved(self.imports[name])) is None:
            raise self._error([self.imports[name]])
        return found

    def check(self, attributes: Iterable[tuple[str, object, str]]) -> None:
        """Each is a label, a class or an object, and the names that it must have, with spaces between them."""
        missing = [path for path in self.imports.values() if _resolved(path) is None]
        for label, owner, names in attributes:
            missing += [f"{label}.{name}" for name in names.split() if name not in dir(owner)]
        if missing:
            raise self._error(missing)

    def _error(self, missing: list[str]) -> ConfigurationError:
        return ConfigurationError(
            f"later-plugins has not been tested with {self.installed}, where it cannot find {', '.join(missing)}: "
            f"install {self.tested}, or a newer later-plugins"
        )


def _resolved(path: str) -> Any:
    try:
        return resolve_name(path)
    except (ImportError, AttributeError):
        return None
