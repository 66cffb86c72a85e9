"""Dataclasses that are stored as JSON. A newer version may have added fields, which are kept."""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import MISSING, fields
from functools import cache
from typing import Any, TypeVar

T = TypeVar("T")

to_json = json.JSONEncoder(allow_nan=False, separators=(",", ":"), check_circular=False).encode


@cache
def _defaults(kind: type) -> dict[str, Any]:
    return {f.name: f.default if f.default_factory is MISSING else f.default_factory() for f in fields(kind)}


def load(kind: type[T], stored: Mapping[str, Any]) -> T:
    known = _defaults(kind)  # type: ignore[arg-type]
    if stored.keys() <= known.keys():
        return kind(**stored)
    record = kind(**{name: value for name, value in stored.items() if name in known})
    vars(record).update({name: value for name, value in stored.items() if name not in known})
    return record


def compact(record: Any) -> dict[str, Any]:
    """Its fields, less those at their default."""
    defaults = _defaults(record.__class__)
    return {name: value for name, value in vars(record).items() if value != defaults.get(name, MISSING)}
