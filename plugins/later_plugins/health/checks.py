"""The checks, for either kind of store."""

from __future__ import annotations

from importlib import import_module

from ..storage.base import Store
from .finding import Finding


def health(store: Store) -> list[Finding]:
    """Whether the store can be reached and written, keeps what it is given, and wakes workers."""
    return list(import_module(f"{__package__}.{store.kind}").health(store))


def integrity(store: Store) -> list[Finding]:
    """Whether it is undamaged, and in a format that this version reads."""
    return list(import_module(f"{__package__}.{store.kind}").integrity(store))
