"""Lua scripts, put together from files.

A script is the prelude, the libraries that its file includes, and that file as a body whose return value becomes a
JSON reply. Lines of a file's comments steer this:

- ``-- Include: log, jobs/states``: ``lib/log.lua`` of the same folder, and ``lib/states.lua`` of the feature ``jobs``.
  Each library stands once in a script, after those that it includes.
- ``-- Provides: gate``: a feature's library that joins the job's steps. See ``jobs/redis/lua/lib/plugins.lua``.
- ``-- Include on demand: providers``: the script carries every such library, and defines it only when a step needs it.
- ``-- Standalone: <why>``: the file is the whole script, and reads its own ``KEYS`` and ``ARGV``.

Any file may use the names in a feature's ``constants.py``.

A full Redis refuses a script whole, unless its file has one of these:

- ``-- Full Redis: reads``: it runs, also on a server that refuses every write.
- ``-- Full Redis: frees``: it runs, and all of its writes go through.
- ``-- Full Redis: decides``: before any write, the body calls ``allow_if_full()`` or ``refuse_if_full()``.
"""

from __future__ import annotations

import hashlib
import re
from collections.abc import Iterable
from functools import cache, cached_property
from pathlib import Path

from .lua_constants import with_constants

_PACKAGE = Path(__file__).parent.parent
_LUA = Path(__file__).parent / "lua"
_FIRST_WRITE = {None: "refuse_if_full()", "frees": "allow_if_full()", "reads": "", "decides": ""}
# A place that is followed by an error's code stays, since that is how redis_errors.py finds the code on Redis 6.2.
_PLACE = re.compile(r"@?user_script:(\d+)\b(?!: -?[A-Z]{3,} )")


class Script:
    """One atomic step."""

    def __init__(self, body: Path) -> None:
        self.name = body.stem
        self._body = body

    @cached_property
    def source(self) -> str:
        return "".join(text for _, text in self._parts)

    @cached_property
    def sha(self) -> str:
        return hashlib.sha1(self.source.encode(), usedforsecurity=False).hexdigest()

    @property
    def files(self) -> list[str]:
        """What it is made of, named as ``origin`` names them."""
        return [_shown(path) for path, _ in self._parts if path]

    def origin(self, line: int) -> str:
        """The file and line from which a line of ``source`` came."""
        for path, text in self._parts:
            if line <= text.count("\n"):
                return f"{_shown(path)}:{line}" if path else _shown(self._body)
            line -= text.count("\n")
        return _shown(self._body)

    def locate_error(self, error: Exception) -> None:
        """Rewrite an error from Redis to name files and their lines, where it names lines of ``source``."""
        if _PLACE.search(message := str(error)):
            error.args = (_PLACE.sub(lambda found: self.origin(int(found[1])), message),)

    @cached_property
    def _parts(self) -> list[tuple[Path | None, str]]:
        """Whole lines of text, each with its file if it has one."""
        return [(part, _code(part)) if isinstance(part, Path) else (None, part + "\n") for part in _plan(self._body)]


class Scripts:
    """The scripts of a folder, by attribute or by name. No file is read until its script is first run."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def __getattr__(self, name: str) -> Script:
        if name.startswith("_"):
            raise AttributeError(name)
        script = self.__dict__[name] = Script(self._folder / f"{name}.lua")
        return script

    def __getitem__(self, name: str) -> Script:
        script: Script = getattr(self, name)
        return script


def _plan(body: Path) -> list[Path | str]:
    if _header(body, "Standalone"):
        return [body]
    when_full = _header(body, "Full Redis")
    if when_full not in _FIRST_WRITE:
        raise ValueError(f"{body} says 'Full Redis: {when_full}': write reads, frees or decides")
    libraries = _with_includes(_includes(body))
    on_demand = any(_header(path, "Include on demand") for path in libraries)
    head = _with_providers(libraries) if on_demand else libraries
    first_write = _FIRST_WRITE[when_full]
    return [_LUA / "prelude.lua", first_write, *head, "local function body()", body, "end", _LUA / "epilogue.lua"]


def _with_providers(libraries: list[Path]) -> list[Path | str]:
    """Adds the providers that are missing, each in a function. What they need of other features stands outside it."""
    needs = {provider: _with_includes([provider]) for provider in _providers() if provider not in libraries}
    shared = [path for provider, paths in needs.items() for path in paths if path.parent != provider.parent]
    libraries = _with_includes([*libraries, *shared])
    deferred: list[Path | str] = []
    for provider, paths in needs.items():
        own = [path for path in paths if path not in libraries]
        deferred += [f"' {' '.join(_names(provider, 'Provides'))} ', function()", *own, "end,"]
    return [*libraries, "deferred = {", *deferred, "}"]


@cache
def _providers() -> list[Path]:
    return [path for path in sorted(_PACKAGE.glob("*/redis/lua/lib/*.lua")) if _header(path, "Provides")]


def _with_includes(libraries: Iterable[Path], including: tuple[Path, ...] = ()) -> list[Path]:
    ordered: list[Path] = []
    for path in libraries:
        if path in including:
            raise ValueError(f"these libraries include one another: {', '.join(map(_shown, including))}")
        ordered += [*_with_includes(_includes(path), (*including, path)), path]
    return list(dict.fromkeys(ordered))


@cache
def _includes(path: Path) -> list[Path]:
    own = path.parent if path.parent.name == "lib" else path.parent / "lib"
    found = []
    for name in _names(path, "Include"):
        feature, _, stem = name.rpartition("/")
        library = (_PACKAGE / feature / "redis" / "lua" / "lib" if feature else own) / f"{stem}.lua"
        if not library.is_file():
            raise ValueError(f"{_shown(path)} includes {name}, but there is no {_shown(library)}")
        found.append(library)
    return found


def _names(path: Path, header: str) -> list[str]:
    return (_header(path, header) or "").replace(",", " ").split()


@cache
def _header(path: Path, name: str) -> str | None:
    return " ".join(re.findall(rf"^-- {name}:(.*)$", _text(path), re.MULTILINE)).strip() or None


@cache
def _text(path: Path) -> str:
    return path.read_text("utf-8").removesuffix("\n") + "\n"


@cache
def _code(path: Path) -> str:
    return with_constants(_text(path))


def _shown(path: Path) -> str:
    return (path.relative_to(_PACKAGE.parent) if path.is_relative_to(_PACKAGE.parent) else path).as_posix()


IDENTIFY = Script(_LUA / "identify.lua")
PROBE = Script(_LUA / "probe.lua")
