"""Results as JSON, with tags for the common values that JSON lacks.

A tag is written with spaces inside its braces: ``{ "$date":"2030-01-02" }``. All other JSON that we store is compact,
and a quote inside a string has a backslash, so no user's value reads as a tag and none needs escaping.
The text must therefore reach ``decode`` as it was written.
"""

from __future__ import annotations

import dataclasses
import json
from base64 import b64decode, b64encode
from collections.abc import Callable, Iterable
from datetime import date, datetime, time
from decimal import Decimal
from importlib import import_module
from typing import Any
from uuid import UUID
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from . import jsonvalue
from .jsonvalue import MAX_BYTES, OverLimit, Refused
from .regexes import regex

_TAG = regex(r'\{ "\$([a-z]+)":("[^"]*") \}')
_SCALARS = (str, int, float, type(None))


def encode(value: object, what: str = "result") -> str:
    """Plain JSON is written as ``jsonvalue`` writes it. Dataclasses and pydantic models become dicts, and keys text."""
    return jsonvalue.encode(value, what, write=_write)


def decode(text: str) -> Any:
    """Read one result, or any JSON that was put together from the texts of several."""
    values = [_READERS[kind](json.loads(quoted)) for kind, quoted in _TAG.findall(text)]
    if not values:
        return json.loads(text)
    values.reverse()
    return json.loads(_TAG.sub("NaN", text), parse_constant=lambda _: values.pop())  # NaN itself is never stored


def tag_of(value: object) -> tuple[str, str] | None:
    """The kind and the text of a value that needs a tag."""
    if isinstance(value, datetime):
        zone = value.tzinfo.key if isinstance(value.tzinfo, ZoneInfo) else None
        return "datetime", datetime.isoformat(value) + (f"[{zone}]" if zone else "")
    if isinstance(value, date):
        return "date", value.isoformat()
    if isinstance(value, time):
        return "time", time.isoformat(value)
    if isinstance(value, Decimal):
        return "decimal", Decimal.__str__(value)
    if isinstance(value, UUID):
        return "uuid", str(value)
    if isinstance(value, bytes | bytearray):
        return "bytes", b64encode(value).decode()
    return None


def _read_datetime(text: str) -> datetime:
    """The zone matters: in the hour that a clock repeats, Python takes times in two zones to be unequal."""
    written, _, name = text.removesuffix("]").partition("[")
    moment = datetime.fromisoformat(written)
    if not name:
        return moment
    try:
        zone = ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError):
        return moment
    readings = (moment.replace(tzinfo=zone, fold=fold) for fold in (0, 1))
    return next((one for one in readings if one.utcoffset() == moment.utcoffset()), moment)


_READERS: dict[str, Callable[[str], object]] = {
    "datetime": _read_datetime,
    "date": date.fromisoformat,
    "time": time.fromisoformat,
    "decimal": Decimal,
    "uuid": UUID,
    "bytes": b64decode,
}


def _write(value: object, limit: int) -> str:
    try:
        return jsonvalue.write_plain(value, limit)
    except Refused:
        return _Writer(limit).write(value, 0, in_model=False)


class _Writer:
    """Counts the bytes as it goes, so that a huge value is refused early."""

    def __init__(self, limit: int) -> None:
        self._left = limit

    def write(self, value: Any, depth: int, in_model: bool) -> str:
        if isinstance(value, _SCALARS):
            return self._spend(jsonvalue.write_plain(value, self._left))
        if isinstance(value, list | tuple):
            return f"[{self._items(enumerate(value), depth, in_model, keyed=False)}]"
        if isinstance(value, dict):
            return f"{{{self._items(value.items(), depth, in_model, keyed=True)}}}"
        if isinstance(value, bytes | bytearray) and len(value) > MAX_BYTES:
            raise OverLimit
        if tag := tag_of(value):
            if getattr(value, "nanosecond", 0):  # pandas has these, and its NaT has NaN of them
                raise Refused(f"is {value!r}, which a datetime cannot hold")
            return self._spend(f'{{ "${tag[0]}":{json.dumps(tag[1])} }}')
        if hasattr(type(value), "model_dump"):
            return self.write(_converted(value, type(value).model_dump), depth, in_model=True)
        if dataclasses.is_dataclass(value) and not isinstance(value, type):
            return self.write(_converted(value, _fields), depth, in_model)
        if in_model:
            return self.write(_as_pydantic_writes(value), depth, in_model=False)
        raise Refused(f"is of type {type(value).__name__}, which is not JSON")

    def _items(self, items: Iterable[tuple[Any, Any]], depth: int, in_model: bool, *, keyed: bool) -> str:
        jsonvalue.check_depth(depth)
        pieces, seen = [], dict[str, object]()
        for step, item in items:
            label = ""
            if keyed:
                if (key := _key(step, in_model, self._left)) in seen:
                    raise Refused(f"has the keys {seen[key]!r} and {step!r}, which are one key as text")
                seen[key], label = step, f"{key}:"
            self._spend(f"{label},")
            try:
                pieces.append(label + self.write(item, depth + 1, in_model))
            except Refused as refusal:
                refusal.path.append(step)
                raise
        return ",".join(pieces)

    def _spend(self, text: str) -> str:
        self._left -= len(text)
        if self._left < 0:
            raise OverLimit
        return text


def _key(key: object, in_model: bool, limit: int) -> str:
    plain = _as_pydantic_writes(key) if in_model and not isinstance(key, _SCALARS) else key
    if not isinstance(plain, _SCALARS):
        raise Refused(f"has the key {key!r}, and keys must be text or numbers")
    text = jsonvalue.write_plain(plain, limit)
    return text if isinstance(plain, str) else f'"{text}"'


def _fields(value: Any) -> dict[str, Any]:
    return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}


def _as_pydantic_writes(value: object) -> Any:
    """A model's URLs, sets, enums and the like, in a form that the model reads back."""
    return _converted(value, lambda value: import_module("pydantic_core").to_jsonable_python(value))


def _converted(value: object, convert: Callable[[Any], Any]) -> Any:
    try:
        return convert(value)
    except Exception as error:
        raise Refused(f"is of type {type(value).__name__}, which could not be made JSON: {error}") from error
