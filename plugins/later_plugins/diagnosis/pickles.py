"""The plain data in a pickle, read from its listing. Nothing that it names is imported or called."""

from __future__ import annotations

import pickletools
from dataclasses import dataclass
from itertools import islice
from typing import Any

_MOST_OPCODES = 200_000
_CONSTANTS = {"NONE": None, "NEWTRUE": True, "NEWFALSE": False}
_MAPPINGS = ("OrderedDict", "defaultdict")


@dataclass(frozen=True)
class Opaque:
    """Stands for a value that is not shown."""

    text: str

    def __repr__(self) -> str:
        return self.text


def outline(data: bytes) -> Any:
    """Each object is an ``Opaque`` with its class's name. Raises ``ValueError`` if it is damaged or vast."""
    stack: list[Any] = []
    marks: list[int] = []
    memo: dict[object, Any] = {}
    try:
        for opcode, argument, _ in islice(pickletools.genops(data), _MOST_OPCODES):
            name, before = opcode.name, opcode.stack_before
            if name == "STOP":
                return stack.pop()
            if name == "MARK":
                marks.append(len(stack))
            elif name == "MEMOIZE" or name.endswith("PUT"):
                memo[len(memo) if argument is None else argument] = stack[-1]
            elif name.endswith("GET"):
                stack.append(memo[argument])
            else:
                marked = pickletools.markobject in before
                start = marks.pop() - before.index(pickletools.markobject) if marked else len(stack) - len(before)
                taken, stack[start:] = stack[start:], []
                stack += [_value(name, argument, taken) for _ in opcode.stack_after]
    except (LookupError, TypeError) as error:
        raise ValueError("a damaged pickle") from error
    raise ValueError("a pickle too large to read")


def _value(name: str, argument: Any, taken: list[Any]) -> Any:
    """What one opcode makes of what it takes from the stack."""
    if name in ("APPEND", "APPENDS", "ADDITEMS") and isinstance(taken[0], list):
        taken[0] += taken[1:]
    elif name in ("SETITEM", "SETITEMS") and isinstance(taken[0], dict):
        taken[0].update(zip(map(_as_key, taken[1::2]), taken[2::2], strict=True))
    elif name.endswith("DICT"):
        return dict(zip(map(_as_key, taken[::2]), taken[1::2], strict=True))
    elif "TUPLE" in name:
        return tuple(taken)
    elif name.endswith(("LIST", "SET")):
        return taken
    elif name.endswith("GLOBAL"):
        kind = taken[1] if taken else argument.split()[-1]
        return Opaque(f"<{kind if isinstance(kind, str) else 'object'}>")
    elif name == "REDUCE" and isinstance(taken[0], Opaque) and taken[0].text[1:-1] in _MAPPINGS:
        return {}
    return taken[0] if taken else _CONSTANTS.get(name, argument)


def _as_key(value: object) -> object:
    return Opaque("...") if isinstance(value, tuple | list | dict) else value  # which could take for ever to hash
