"""Writes the values of each feature's ``constants.py`` into Lua, in place of their names.

Literals cost a script nothing, whereas Lua allows a function only 200 locals and 60 upvalues.
"""

from __future__ import annotations

import importlib
import json
import re
from functools import cache
from pathlib import Path

# A comment, a string and a field's name are matched whole, so that nothing inside them is taken for a constant.
_TOKEN = re.compile(r"""--.*|'(?:\\.|[^'\\\n])*'|"(?:\\.|[^"\\\n])*"|\.\.|[.:]?\w+""")


def with_constants(lua: str) -> str:
    values = literals()
    return _TOKEN.sub(lambda token: values.get(token[0], token[0]), lua)


@cache
def literals() -> dict[str, str]:
    package = Path(__file__).parent.parent
    found: dict[str, str] = {}
    for path in sorted(package.glob("*/constants.py")):
        module = importlib.import_module(f"{package.name}.{path.parent.name}.constants")
        for name in filter(str.isupper, vars(module)):
            literal = json.dumps(getattr(module, name), ensure_ascii=False)
            if found.setdefault(name, literal) != literal:
                raise ValueError(f"{name} in {path} has another value in another feature: rename one of them")
    return found
