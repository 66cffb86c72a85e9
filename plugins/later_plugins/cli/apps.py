"""Importing what ``--app`` names."""

from __future__ import annotations

import os
import re
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path

from .errors import Mistake


def app_names(given: tuple[str, ...]) -> tuple[str, ...]:
    """The modules of ``--app``, else of ``LATER_APP``. ``shop/jobs.py`` is ``shop.jobs``."""
    words = (word.strip() for word in ",".join(given or os.environ.get("LATER_APP", "").split()).split(","))
    return tuple(dict.fromkeys(_dotted(word) for word in words if word))


def import_app(name: str) -> object:
    """The module ``name``, or the attribute of ``module:attribute``, looked for in the working directory first."""
    _look_in(Path.cwd())
    module, _, attribute = name.partition(":")
    with importing(module):
        found = import_module(module)
    if attribute and not hasattr(found, attribute):
        raise Mistake(f"--app {name}: the module {module!r} has no {attribute!r}")
    return getattr(found, attribute) if attribute else found


@contextmanager
def importing(what: str) -> Iterator[None]:
    """Turn whatever the app's own code raises into one line that says where."""
    try:
        yield
    except (Exception, SystemExit) as error:
        if isinstance(error, ModuleNotFoundError) and f"{what}.".startswith(f"{error.name}."):
            raise Mistake(f"there is no module {error.name!r} in this folder or on the Python path") from error
        raise Mistake(f"{what} failed to import: {type(error).__name__}: {error}{_place(error)}") from error


def _dotted(name: str) -> str:
    module, colon, attribute = name.partition(":")
    if "/" in module or (module.endswith(".py") and os.path.isfile(module)):
        path = Path(os.path.abspath(module.removesuffix(".py")))
        root = Path.cwd() if path.parent.is_relative_to(Path.cwd()) else path.parent
        _look_in(root)
        module = ".".join(path.relative_to(root).parts)
    if not re.fullmatch(r"[\w-]+(\.[\w-]+)*(:\w+)?", module + colon + attribute):
        raise Mistake("--app takes a module, such as shop.jobs; a store goes after --db or --url")
    return module + colon + attribute


def _look_in(folder: Path) -> None:
    if str(folder) not in sys.path:
        sys.path.insert(0, str(folder))


def _place(error: BaseException) -> str:
    """The last line of a module's own top level that the error passed through."""
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.name == "<module>"]
    return f" ({frames[-1].filename}, line {frames[-1].lineno})" if frames else ""
