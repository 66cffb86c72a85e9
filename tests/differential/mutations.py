"""Changes one piece of text in the running product, wherever it lives and however scripts are put together."""

import gc
from contextlib import contextmanager
from pathlib import Path
from types import CodeType, FunctionType

import pytest

import later_plugins
from tests.support.lua import replaced

from .playing import modules


def _only_file_with(text, paths):
    found = [path for path in paths for _ in range(path.read_text("utf-8").count(text))]
    assert len(found) == 1, f"the mutation no longer applies: {text!r} must occur once, and is in {found}"
    return found[0]


def changed_lua(old, new):
    _only_file_with(old, Path(later_plugins.__file__).parent.rglob("*.lua"))
    return replaced([(old, new)])


@contextmanager
def changed_python(old, new):
    """The functions whose code it alters get the new code, so it holds under every name that they were imported by."""
    assert old.count("\n") == new.count("\n"), "functions are matched by their line, so keep the number of lines"
    path = _only_file_with(old, [Path(module.__file__) for module in modules()])
    source = path.read_text("utf-8")
    before, after = (_functions(compile(text, str(path), "exec")) for text in (source, source.replace(old, new)))
    altered = {place: code for place, code in after.items() if code != before.get(place)}
    with pytest.MonkeyPatch.context() as patch:
        for function in gc.get_objects():
            if type(function) is FunctionType and (code := altered.get(_place(function.__code__))):
                patch.setattr(function, "__code__", code)
        yield


def _place(code):
    return code.co_filename, code.co_firstlineno, code.co_name


def _functions(code):
    found = {}
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            found |= {_place(inner): inner} | _functions(inner)
    return found
