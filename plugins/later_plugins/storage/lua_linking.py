"""Rearranges a script's libraries, so that a step does not pay for the functions that it never calls.

Redis runs a script from the top at every call, and creating a few hundred functions would take longer than the step.
So what a script cannot reach is left out, and each function that is only ever called by name becomes a numbered branch
of one of a few large ones: ``Job.get(id)`` is sent as ``merged_0(7, id)``. One that is passed around, looked up by a
key or takes ``...`` stays as it is. Each line stays a line, so an error still names its place.

That asks two things of a library, which the lint checks: a statement starts in the first column and goes on indented,
and no two locals of a script have one name.
"""

from __future__ import annotations

import re
import sys
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import NamedTuple

_STATEMENT = re.compile(r"^(?!--)\S.*\n(?:(?:\n|--.*\n)*(?:[ })]|(?:end|else|elseif|until)\b).*\n)*", re.MULTILINE)
_SKIPPED = r"""--.*|'(?:\\.|[^'\\\n])*'|"(?:\\.|[^"\\\n])*"|\.\.|[.:]\w+"""
_KEYWORD = r"(?:and|do|else|elseif|end|false|for|function|if|in|local|nil|not|or|return|then|true)\b"
_NAME = re.compile(rf"{_SKIPPED}|{_KEYWORD}|([A-Za-z_]\w*(?:\.\w+)?)(\(\)?)?")
_FUNCTION = re.compile(r"(?:local )?function (\w+(?:\.\w+)?)")
_PLAIN_FUNCTION = re.compile(r"(?:local )?function \w+(?:\.\w+)?\(([\w, ]*)\)(.*)end\n", re.DOTALL)
_TARGETS = re.compile(r"local ([\w, ]+?) *(?:=|--|\n)|([\w.]+(?:, [\w.]+)*) = |(?:table\.insert|setmetatable)\((\w+),")

_MOST_BRANCHES = 32
_MOST_VARIABLES = 45  # a function may use 60 from outside it, and the other merged functions are among them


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
    names: frozenset[str]
    values: frozenset[str]
    """Those of its ``names`` that it uses other than by calling them."""
    is_function: bool
    is_local: bool


@cache
def statements_of(path: Path | None, code: str) -> list[Statement]:
    found, line, counted = [], 1, 0
    for match in _STATEMENT.finditer(code):
        line, counted, text = line + code.count("\n", counted, match.start()), match.start(), match[0]
        head = _FUNCTION.match(text) or _TARGETS.match(text)
        targets = head[head.lastindex or 0].split(", ") if head else []
        defines = tuple(dict.fromkeys(".".join(target.split(".")[:2]) for target in targets))
        is_function, is_local = bool(_FUNCTION.match(text)), text.startswith("local ")
        mentions = _NAME.findall(text[head.end() :] if head and is_local else text)
        names = frozenset(sys.intern(name) for name, _ in mentions if name)
        values = frozenset(sys.intern(name) for name, called in mentions if name and not called)
        uses = _uses(names) - {f"{name}.*" for name in defines}
        found.append(Statement(Piece(text, path, line), defines, uses, names, values, is_function, is_local))
    return found


def linked(scopes: Sequence[Sequence[Statement]], tail: Sequence[Piece]) -> list[list[Piece]]:
    """The pieces of each scope, and last of ``tail``. The others stand inside the first, and ``tail`` is kept whole."""
    names = [found for piece in tail for found in _NAME.findall(piece.text) if found[0]]
    uses = _uses(name for name, _ in names)
    needed = _reachable([statement for scope in scopes for statement in scope], uses)
    outer, *inner = ([statement for statement in scope if statement in needed] for scope in scopes)
    values = {name for name, called in names if not called}.union(*(each.values for scope in inner for each in scope))
    after = [*tail, *(statement.piece for scope in inner for statement in scope)]
    calls: dict[str, str] = {}
    head = _arranged(outer, _only_called(outer, values), calls, [], after)
    rest = [_arranged(scope, _only_called(scope, set()), dict(calls), outer, []) for scope in inner]
    return [head, *rest, [_rewritten(piece, calls) for piece in tail]]


def _uses(mentioned: Iterable[str]) -> frozenset[str]:
    names = set(mentioned)
    tables = (name.partition(".")[0] if "." in name else f"{name}.*" for name in names)
    return frozenset(map(sys.intern, (*names, *tables)))


def _reachable(statements: Sequence[Statement], uses: Iterable[str]) -> set[Statement]:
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


def _only_called(scope: Sequence[Statement], values_after: set[str]) -> list[Statement]:
    """The functions that can be merged: those of the scope's own locals and tables that are nowhere a value."""
    defined = Counter(name for statement in scope for name in statement.defines)
    own = {name for statement in scope if statement.is_local for name in statement.defines}
    anywhere = values_after.union(*(statement.values for statement in scope))
    found, later = [], set(values_after)
    for statement in reversed(scope):  # before a local is declared, its name means something else
        later |= statement.values
        if statement.is_function and _PLAIN_FUNCTION.fullmatch(statement.piece.text):
            name = statement.defines[0]
            table = name.partition(".")[0]
            is_value = name in later if statement.is_local else name in anywhere or table in anywhere
            if table in own and defined[name] == 1 and not is_value:
                found.append(statement)
    return found[::-1]


def _arranged(
    scope: Sequence[Statement],
    functions: Sequence[Statement],
    calls: dict[str, str],
    around: Sequence[Statement],
    after: Sequence[Piece],
) -> list[Piece]:
    """Adds to ``calls`` how a call of each of ``functions`` now begins. The code ``after`` sees the scope's locals."""
    variables = {name for each in (*around, *scope) if each.is_local for name in each.defines}
    variables -= {*calls, *(each.defines[0] for each in functions)}
    groups = {f"merged_{number}": group for number, group in enumerate(_groups(functions, variables), len(calls))}
    starts = {each: f"{name}({number}" for name, group in groups.items() for number, each in enumerate(group)}
    calls |= {each.defines[0]: start for each, start in starts.items() if not each.is_local}
    pieces = {}
    for statement in scope:
        if statement in starts:
            calls[statement.defines[0]] = starts[statement]
        pieces[statement] = _rewritten(statement.piece, calls)

    # A table that held nothing but merged functions is not made.
    named = {name for piece in after for name in _split(piece.text)[1::3]}.union(*(each.names for each in scope))
    left = {name.partition(".")[0] for name in named - calls.keys()}
    rest = [each for each in scope if each not in starts and not (each.is_local and left.isdisjoint(each.defines))]

    # Lua finds a closure's variables soonest among the last declared, and the first written are the most used.
    names = [*groups, *(name for statement in rest if statement.is_local for name in statement.defines)]
    arranged = [Piece(f"local {', '.join(reversed(names))}\n")] if names else []
    for name, group in groups.items():
        arranged += _merged(name, [pieces[each] for each in group])
    for statement in rest:
        piece = pieces[statement]
        if not statement.is_local or statement.is_function or "=" in piece.text.partition("--")[0]:
            arranged.append(piece._replace(text=piece.text.removeprefix("local ")))
    return arranged


def _groups(functions: Sequence[Statement], variables: set[str]) -> list[list[Statement]]:
    groups: list[list[Statement]] = []
    used: set[str] = set()
    for function in functions:
        needs = {use.removesuffix(".*") for use in function.uses} & variables
        if not groups or len(groups[-1]) == _MOST_BRANCHES or len(used | needs) > _MOST_VARIABLES:
            groups.append([])
            used = set()
        groups[-1].append(function)
        used |= needs
    return groups


def _merged(name: str, functions: Sequence[Piece]) -> list[Piece]:
    parts = [found.groups() for function in functions if (found := _PLAIN_FUNCTION.fullmatch(function.text))]
    given = [f"given_{number}" for number in range(max(names.count(",") + 1 for names, _ in parts))]

    def branches(low: int, high: int) -> Iterator[Piece]:
        if high - low == 1:
            names, body = parts[low]
            start = f"local {names} = {', '.join(given[: names.count(',') + 1])};" if names else ""
            yield functions[low]._replace(text=f"{start}{body}\n")
            return
        middle = (low + high) // 2
        yield Piece(f"if branch_number < {middle} then\n")
        yield from branches(low, middle)
        yield Piece("else\n")
        yield from branches(middle, high)
        yield Piece("end\n")

    return [Piece(f"function {name}(branch_number, {', '.join(given)})\n"), *branches(0, len(parts)), Piece("end\n")]


@cache
def _split(code: str) -> list[str]:
    """Text, a name, the bracket or empty brackets after it, text, and so on."""
    parts, done = [], 0
    for found in _NAME.finditer(code):
        if found[1]:
            parts += [code[done : found.start()], found[1], found[2] or ""]
            done = found.end()
    return [*map(sys.intern, parts), code[done:]]


def _rewritten(piece: Piece, calls: Mapping[str, str]) -> Piece:
    parts = _split(piece.text).copy()
    for at in range(1, len(parts), 3):
        if parts[at + 1] and parts[at] in calls and not (at == 1 and parts[0].endswith("function ")):
            parts[at : at + 2] = calls[parts[at]], ")" if parts[at + 1] == "()" else ", "
    return piece._replace(text="".join(parts))
