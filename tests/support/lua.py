"""Every Lua file of the project, those of them that are the body of a script, and a way to change their text."""

import hashlib
from contextlib import contextmanager
from functools import cache, reduce
from pathlib import Path
from unittest import mock

from later_plugins.storage import kept_hashes, scripts

ROOT = Path(__file__).parents[2]
FILES = [path for top in ("plugins", "later_celery", "later_rq", "benchmarks") for path in (ROOT / top).rglob("*.lua")]
BODIES = [path for path in FILES if path.parent.name != "lib" and path.stem not in ("prelude", "epilogue")]


@contextmanager
def replaced(changes):
    """This process puts its scripts together as if their files had each ``(old, new)`` replaced."""
    code, source = scripts._code, cache(scripts.Script.source.func)

    def changed(path):
        return reduce(lambda text, change: text.replace(*change), changes, code(path))

    def sha(script):
        return hashlib.sha1(source(script).encode(), usedforsecurity=False).hexdigest()

    with (
        mock.patch.object(scripts, "_code", changed),
        mock.patch.multiple(kept_hashes, read=lambda *_: {}, keep=lambda *_: None),
        mock.patch.multiple(scripts.Script, source=property(source), sha=property(cache(sha))),
    ):
        yield
