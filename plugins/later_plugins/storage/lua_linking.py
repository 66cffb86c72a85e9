"""Rearranges a script's libraries, so that a step pays only for the functions that it calls.

Redis runs a script from the top at every call, and defining a few hundred functions would take longer than the step.
So what a script cannot reach is left out, and ``function Job.start()`` is defined when ``Job.start`` is first read,
along with the local functions that only it uses. The text of each statement stays as it was written.

That asks two things of a library, which the lint checks: a statement starts in the first column and goes on indented,
and no two locals of a script have one name.
"""

from __future__ import annotations

import re
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

_STATEMENT = re.compile(r"^(?!--)\S.*\n(?:(?:\n|--.*\n)*(?:[ })]|(?:end|else|elseif|until)\b).*\n)*", re.MULTILINE)
_NAME = re.compile(r"""--.*|'(?:\\.|[^'\\\n])*'|"(?:\\.|[^"\\\n])*"|\.\.|[.:]\w+|([A-Za-z_]\w*(?:\.\w+)?)""")
_FUNCTION = re.compile(r"(?:local )?function (\w+(?:\.\w+)?)")
_FIELD = re.compile(r"(?:function )?(\w+\.\w+)(?:\(| = )")
_TARGETS = re.compile(r"local ([\w, ]+?) *(?:=|--|\n)|([\w.]+(?:, [\w.]+)*) = |(?:table\.insert|setmetatable)\((\w+),")


class Piece(NamedTuple):
    """Whole lines of a script, and where they were written if they are from a file."""

    text: str
    path: Path | None = None
    line: int = 1


@dataclass(frozen=True, eq=False)
class Statement:
    piece: Piece
    defines: tuple[str, ...]
    """The names, such as ``first`` or ``Job.start``, for whose sake it is there. With none, it is always needed."""
    uses: frozenset[str]
    """``Job.start`` for a field, ``Job`` for the table that has it, and ``Job.*`` if it may read any field."""
    is_function: bool = False
    is_local: bool = False


def statements_of(path: Path | None, code: str) -> list[Statement]:
    found, line, counted = [], 1, 0
    for match in _STATEMENT.finditer(code):
        line, counted, text = line + code.count("\n", counted, match.start()), match.start(), match[0]
        head = _FUNCTION.match(text) or _TARGETS.match(text)
        targets = head[head.lastindex or 0].split(", ") if head else []
        defines = tuple(dict.fromkeys(".".join(target.split(".")[:2]) for target in targets))
        is_function, is_local = bool(_FUNCTION.match(text)), text.startswith("local ")
        uses = uses_of(text[head.end() :] if head and is_local else text) - {f"{name}.*" for name in defines}
        found.append(Statement(Piece(text, path, line), defines, uses, is_function, is_local))
    return found


def uses_of(code: str) -> frozenset[str]:
    names = set(filter(None, _NAME.findall(code)))
    tables = (name.partition(".")[0] if "." in name else f"{name}.*" for name in names)
    return frozenset(map(sys.intern, (*names, *tables)))


def reachable(statements: Sequence[Statement], uses: Iterable[str]) -> set[Statement]:
    definitions = defaultdict(list)
    for statement in statements:
        for name in statement.defines or ("",):
            definitions[name].append(statement)
            if "." in name:
                definitions[name.partition(".")[0] + ".*"].append(statement)
    reached, wanted = set(), {"", *uses}
    while wanted:
        found = [statement for name in wanted for statement in definitions.pop(name, ())]
        reached.update(found)
        wanted = definitions.keys() & set().union(*(statement.uses for statement in found))
    return reached


def arranged(scope: Sequence[Statement], outside: frozenset[str]) -> Iterator[Piece]:
    """``outside`` is what the code after it uses. Locals are declared first, as functions move up to their table."""
    homes = _homes(scope, outside)
    tables: dict[str, dict[str, list[Piece]]] = defaultdict(lambda: defaultdict(list))
    for statement in filter(homes.__contains__, scope):
        table, _, field = homes[statement].partition(".")
        tables[table][field].append(statement.piece)
    rest = [statement for statement in scope if statement not in homes]
    # Lua finds a closure's variables soonest among the last declared, and the first written are the most used.
    if names := [name for statement in rest if statement.is_local for name in statement.defines]:
        yield Piece(f"local {', '.join(reversed(names))}\n")
    for statement in rest:
        piece = statement.piece
        if not statement.is_local:
            yield piece
        elif statement.is_function or "=" in piece.text.partition("--")[0]:
            yield piece._replace(text=piece.text.removeprefix("local "))
            for table in filter(tables.__contains__, statement.defines):
                yield from _on_first_use(table, tables[table])


def _homes(scope: Sequence[Statement], outside: frozenset[str]) -> dict[Statement, str]:
    """The statements that can wait until a field of one of the scope's own tables is read, each with that field."""
    own = {name for statement in scope if statement.is_local for name in statement.defines}
    own -= {each.defines[0] for each in scope if each.defines and each.piece.text.startswith("setmetatable")}
    fields = {each.defines[0] for each in scope if each.is_function and not each.is_local}
    fields -= {name for statement in scope if len(statement.defines) > 1 for name in statement.defines}
    fields = {name for name in fields if name.partition(".")[0] in own}
    # A field that its table's constructor has made, and that functions are only added to, is never missed.
    fields &= {found[1] for statement in scope if (found := _FIELD.match(statement.piece.text))}
    homes = {each: each.defines[0] for each in scope if each.defines and each.defines[0] in fields}
    helpers = {each.defines[0] for each in scope if each.is_function and each.is_local} - outside
    users: dict[str, set[str]] = defaultdict(set)
    for statement in reversed(scope):  # a local function stands before those that use it
        if statement.is_function and len(used_in := users[statement.defines[0]]) == 1 and "" not in used_in:
            [homes[statement]] = used_in
        for name in helpers & statement.uses:
            users[name].add(homes.get(statement, ""))
    return homes


def _on_first_use(table: str, fields: dict[str, list[Piece]]) -> Iterator[Piece]:
    yield Piece(f"setmetatable({table}, {{__index = function(_, wanted_field)\n")
    for field, pieces in fields.items():
        yield Piece(f"if wanted_field == '{field}' then\n")
        yield from pieces
        yield Piece(f"return {table}.{field} end\n")
    yield Piece("end})\n")
