"""Keeps the hashes of a folder's scripts where Python keeps bytecode, so that the next worker starts sooner."""

from __future__ import annotations

import json
import os
import sys
from contextlib import suppress
from importlib.util import cache_from_source
from pathlib import Path


def read(folder: Path, inputs: str) -> dict[str, str]:
    """By the script's name. It is empty unless they were kept for the same ``inputs``."""
    try:
        return dict(json.loads(_file(folder).read_bytes())[inputs])
    except (OSError, ValueError, LookupError, TypeError):
        return {}


def keep(folder: Path, inputs: str, hashes: dict[str, str]) -> None:
    if sys.dont_write_bytecode:
        return
    file = _file(folder)
    draft = file.with_suffix(f".{os.urandom(8).hex()}")
    with suppress(OSError):
        file.parent.mkdir(parents=True, exist_ok=True)
        try:
            draft.write_text(json.dumps({inputs: hashes}))
            draft.replace(file)
        finally:
            draft.unlink(missing_ok=True)


def _file(folder: Path) -> Path:
    return Path(cache_from_source(str(folder / "hashes.py"))).with_suffix(".json")
