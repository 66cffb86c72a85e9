"""Lua scripts, put together from files.

A script is the prelude, the libraries that its file includes, and that file as a body whose return value becomes a
JSON reply. Lines of a file's comments steer this:

- ``-- Include: log, jobs/states``: ``lib/log.lua`` of the same folder, and ``lib/states.lua`` of the feature ``jobs``.
  Each library stands once in a script, after those that it includes.
- ``-- Provides: gate``: a feature's library that joins the job's steps. See ``jobs/redis/lua/lib/plugins.lua``.
- ``-- Include on demand: providers``: the script carries every such library, and defines it only when a step needs it.
- ``-- Standalone: <why>``: the file is the whole script, and reads its own ``KEYS`` and ``ARGV``.

Any file may use the names in a feature's ``constants.py``. A library's functions cost a step next to nothing
until it calls them: see ``lua_linking.py``.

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

from . import kept_hashes
from .lua_constants import literals, with_constants
from .lua_linking import Piece, linked, statements_of

_PACKAGE = Path(__file__).parent.parent
_LUA = Path(__file__).parent / "lua"
_LIBRARIES = "*/redis/lua/lib/*.lua"
_FIRST_WRITE = {None: "refuse_if_full()", "frees": "allow_if_full()", "reads": "", "decides": ""}
# A place that is followed by an error's code stays, since that is how redis_errors.py finds the code on Redis 6.2.
_PLACE = re.compile(r"@?user_script:(\d+)\b(?!: -?[A-Z]{3,} )")


class Script:
    """One atomic step. ``as_written`` leaves its libraries whole and in order, for a linter to read."""

    def __init__(self, body: Path, *, as_written: bool = False) -> None:
        self.name = body.stem
        self._body, self._as_written = body, as_written

    @cached_property
    def source(self) -> str:
        return _joined(self._pieces())

    @cached_property
    def sha(self) -> str:
        """It keeps no text: that of every script would make a worker much larger, and so slower to fork."""
        return hashlib.sha1(_joined(self._pieces()).encode(), usedforsecurity=False).hexdigest()

    @property
    def files(self) -> list[str]:
        """What it is made of, named as ``origin`` names them."""
        return list(dict.fromkeys(_shown(piece.path) for piece in self._pieces() if piece.path))

    def origin(self, line: int) -> str:
        """The file and line from which a line of ``source`` came."""
        for text, path, start in self._pieces():
            if line <= text.count("\n"):
                return f"{_shown(path)}:{start + line - 1}" if path else _shown(self._body)
            line -= text.count("\n")
        return _shown(self._body)

    def locate_error(self, error: Exception) -> None:
        """Rewrite an error from Redis to name files and their lines, where it names lines of ``source``."""
        if _PLACE.search(message := str(error)):
            error.args = (_PLACE.sub(lambda found: self.origin(int(found[1])), message),)

    def _pieces(self) -> list[Piece]:
        body = Piece(_code(self._body), self._body)
        if _header(self._body, "Standalone"):
            return [body]
        epilogue = _LUA / "epilogue.lua"
        tail = [Piece("local function body()\n"), body, Piece("end\n"), Piece(_code(epilogue), epilogue)]
        scopes = _scopes(self._body)
        if len(scopes) > 1:
            tail.insert(0, Piece("deferred = providers\n"))
        written = [[_piece(part) for part in scope] for scope in scopes.values()]
        whole = [[each for text, path, _ in scope for each in statements_of(path, text)] for scope in written]
        head, *provided, tail = [*written, tail] if self._as_written else linked(whole, tail)
        if provided:
            head.append(Piece("local providers = {\n"))
            for names, pieces in zip(list(scopes)[1:], provided, strict=True):
                head += [Piece(f"' {names} ', function()\n"), *pieces, Piece("end,\n")]
            head.append(Piece("}\n"))
        return head + tail


class Scripts:
    """The scripts of a folder, by attribute or by name. No file is read until its script is first run."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        _folders.append(self)

    def __getattr__(self, name: str) -> Script:
        if name.startswith("_"):
            raise AttributeError(name)
        script = self.__dict__[name] = Script(self._folder / f"{name}.lua")
        return script

    def __getitem__(self, name: str) -> Script:
        script: Script = getattr(self, name)
        return script


_folders: list[Scripts] = []


def assemble_all() -> None:
    """For a process that is about to fork: each of its children would otherwise read and hash what it runs."""
    assembler = [Path(__file__), *Path(__file__).parent.glob("lua_*.py")]
    shared = _digest([*assembler, *_LUA.glob("*.lua"), *_PACKAGE.glob(_LIBRARIES)], repr(literals()))
    for scripts in _folders:
        bodies = list(scripts._folder.glob("*.lua"))
        inputs = _digest([*bodies, *scripts._folder.glob("lib/*.lua")], shared)
        if hashes := kept_hashes.read(scripts._folder, inputs):
            for name, sha in hashes.items():
                scripts[name].sha = sha
        elif bodies:
            kept_hashes.keep(scripts._folder, inputs, {path.stem: scripts[path.stem].sha for path in bodies})


def _digest(files: Iterable[Path], more: str) -> str:
    texts = [f"{path}\0{_text(path)}" for path in sorted(files)]
    return hashlib.sha256("\0".join([more, *texts]).encode(errors="surrogatepass")).hexdigest()


def _joined(pieces: Iterable[Piece]) -> str:
    return "".join(piece.text for piece in pieces)


def _scopes(body: Path) -> dict[str, list[Path | str]]:
    """What stands before the body, and then each provider that is defined on demand, under the names it provides."""
    when_full = _header(body, "Full Redis")
    if when_full not in _FIRST_WRITE:
        raise ValueError(f"{body} says 'Full Redis: {when_full}': write reads, frees or decides")
    libraries = _with_includes(_includes(body))
    on_demand = any(_header(path, "Include on demand") for path in libraries)
    needs = {each: _with_includes([each]) for each in (_providers() if on_demand else ()) if each not in libraries}
    # What a provider needs of other features stands outside it.
    shared = [path for provider, paths in needs.items() for path in paths if path.parent != provider.parent]
    libraries = _with_includes([*libraries, *shared])
    scopes: dict[str, list[Path | str]] = {"": [_LUA / "prelude.lua", _FIRST_WRITE[when_full] + "\n", *libraries]}
    for provider, paths in needs.items():
        scopes[" ".join(_names(provider, "Provides"))] = [path for path in paths if path not in libraries]
    return scopes


def _piece(part: Path | str) -> Piece:
    return Piece(_code(part), part) if isinstance(part, Path) else Piece(part)


@cache
def _providers() -> list[Path]:
    return [path for path in sorted(_PACKAGE.glob(_LIBRARIES)) if _header(path, "Provides")]


def _with_includes(libraries: Iterable[Path], including: tuple[Path, ...] = ()) -> list[Path]:
    ordered: dict[Path, None] = {}
    for path in libraries:
        if path in including:
            raise ValueError(f"these libraries include one another: {', '.join(map(_shown, including))}")
        if path not in ordered:
            ordered.update(dict.fromkeys([*_with_includes(_includes(path), (*including, path)), path]))
    return list(ordered)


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
