"""Loads what a job may need before a worker forks, so that no child and no limited start waits for it.

Senders load each part at its first use.
"""

from __future__ import annotations

from collections.abc import Iterator
from importlib import import_module
from pathlib import Path

from ..core import regexes
from ..core.adapters import adapters
from ..jobs.plugins import plugins
from ..storage.base import Store

_ROOT = Path(__file__).parent.parent
_BASE = ("core", "storage", "jobs", "runtime")
_NOT_FOR_JOBS = ("__", "testing", "django", "repair", "upgrade")
_NOT_FOR = {"redis": ("sql", "engine", "notifier"), "sqlite": ("redis",)}
"""By the kind of store: how the names of the other kind's modules and folders begin."""


def preload(store: Store, host_package: str | None = None) -> None:
    features = [path.parent for path in _ROOT.glob("*/plugin.py")]
    folders = [*(_ROOT / name for name in _BASE), *features]
    names = [f"{_ROOT.name}.{name}" for folder in folders for name in _modules(folder, store)]
    if host_package:
        names += _modules(Path(*import_module(host_package).__path__), store)
    for name in names:
        import_module(name)
    adapters()
    plugins()
    regexes.compile_all()
    if store.kind == "redis":
        from ..storage.scripts import assemble_all

        assemble_all()


def _modules(package: Path, store: Store) -> Iterator[str]:
    unwanted = (*_NOT_FOR_JOBS, *_NOT_FOR[store.kind])
    for path in sorted(package.rglob("*.py")):
        parts = path.relative_to(package.parent).with_suffix("").parts
        if not any(part.startswith(unwanted) for part in parts):
            yield ".".join(parts)
