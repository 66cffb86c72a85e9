"""JSON Schemas for events' data. ``jsonschema`` is imported only once a stream has one."""

from __future__ import annotations

import json
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from ..core import jsonvalue
from ..core.errors import ConfigurationError, SchemaError
from .patterns import matches, read_types

_MOST_TEXT = 300


def read_schema(schema: object, what: str = "schema") -> str:
    """The text to store. Refuses a schema that is not valid, or that refers to anything outside itself."""
    from jsonschema import exceptions

    if not isinstance(schema, dict | bool):
        raise ConfigurationError(f"{what} must be a JSON Schema as a dict, not {type(schema).__name__}")
    text = jsonvalue.encode(schema, what)
    try:
        _check(text)
    except exceptions.SchemaError as error:
        raise ConfigurationError(f"{_at(what, error)} is not valid JSON Schema: {_brief(error.message)}") from None
    except LookupError as error:
        raise ConfigurationError(
            f"{what} refers to {error.args[0]!r}, which is not in it. Nothing is ever fetched: put it under $defs"
        ) from None
    except RecursionError:
        raise ConfigurationError(f"{what} is nested too deeply to check") from None
    return text


def read_schemas(schemas: object) -> str:
    if not isinstance(schemas, Mapping):
        raise ConfigurationError(f"schemas must map event types to schemas, not be a {type(schemas).__name__}")
    pairs = [(read_types(types), read_schema(schema, f"schemas[{types!r}]")) for types, schema in schemas.items()]
    return json.dumps(sorted(pairs))


class Rules:
    """A stream's schemas, as they were at one version."""

    def __init__(self, version: str = "", schema: str | None = None, schemas: str | None = None) -> None:
        self.version = version
        self.by_types: list[tuple[str, str]] = [*([("*", schema)] if schema else []), *json.loads(schemas or "[]")]

    def check(self, stream: str, event_type: str, data: str) -> None:
        from jsonschema.exceptions import best_match

        value = json.loads(data)  # as its readers will see it: a tuple is an array
        for types, schema in self.by_types:
            try:
                error = best_match(_validator(schema).iter_errors(value)) if matches(types, event_type) else None
            except RecursionError:
                raise SchemaError(f"the schema of the stream {stream!r} refers to itself without end") from None
            if error:
                message = f"{event_type} does not fit the schema of the stream {stream!r}"
                refusal = SchemaError(f"{message}: {_at('data', error)}: {_brief(error.message)}")
                vars(refusal)["path"] = tuple(error.absolute_path)
                raise refusal


def _at(what: str, error: Any) -> str:
    return _brief(what + "".join(f"[{step!r}]" for step in error.absolute_path))


def _brief(text: str) -> str:
    return text if len(text) <= _MOST_TEXT else f"{text[: _MOST_TEXT // 2]} ... {text[-_MOST_TEXT // 2 :]}"


def _dialect(schema: Any) -> Any:
    from jsonschema import Draft202012Validator, validators

    named = isinstance(schema, dict) and isinstance(schema.get("$schema"), str)
    return validators.validator_for(schema, Draft202012Validator) if named else Draft202012Validator


@lru_cache(maxsize=256)
def _validator(text: str) -> Any:
    from referencing import Registry

    schema = json.loads(text)
    return _dialect(schema)(schema, registry=Registry())  # the default registry would fetch a remote $ref


@lru_cache(maxsize=256)
def _check(text: str) -> None:
    from referencing import Registry
    from referencing.exceptions import Unresolvable
    from referencing.jsonschema import specification_with

    schema = json.loads(text)
    dialect = _dialect(schema)
    dialect.check_schema(schema)
    specification = specification_with(dialect.ID_OF(dialect.META_SCHEMA))
    root = specification.create_resource(schema)
    todo, seen = [(Registry[Any]().resolver_with_root(root), root)], set()
    while todo:
        resolver, resource = todo.pop()
        if not isinstance(resource.contents, dict) or id(resource.contents) in seen:
            continue
        seen.add(id(resource.contents))
        for reference in filter(None, map(resource.contents.get, ("$ref", "$dynamicRef"))):
            try:
                target = resolver.lookup(str(reference))
            except (Unresolvable, ValueError):
                raise LookupError(reference) from None
            dialect.check_schema(target.contents)  # it may sit under a keyword that the first check passed over
            todo.append((target.resolver, specification.create_resource(target.contents)))
        todo += [(resolver.in_subresource(part), part) for part in resource.subresources()]
