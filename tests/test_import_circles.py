"""No module imports itself by way of others. An import in a function counts, and one for type checkers does not."""

from graphlib import CycleError, TopologicalSorter

import grimp
import pytest


def circle_in(*packages):
    graph = grimp.build_graph(*packages, exclude_type_checking_imports=True, cache_dir=None)
    importers = {module: graph.find_modules_that_directly_import(module) for module in graph.modules}
    try:
        TopologicalSorter(importers).prepare()
    except CycleError as error:
        return error.args[1]
    return []


def test_the_packages_have_no_circle():
    circle = circle_in("later_plugins", "later_celery", "later_rq")
    assert not circle, " imports ".join(circle)


@pytest.mark.parametrize(
    ("way_back", "members"),
    [
        ("from . import first", {"first", "second", "third"}),
        ("def later():\n    from .first import name", {"first", "second", "third"}),
        ("from typing import TYPE_CHECKING\nif TYPE_CHECKING:\n    from . import first", set()),
    ],
    ids=["at the top", "in a function", "for type checkers"],
)
def test_a_circle_is_found(tmp_path, monkeypatch, way_back, members):
    (package := tmp_path / "sample").mkdir()
    sources = {"__init__": "", "first": "from . import second", "second": "from . import third", "third": way_back}
    for name, source in sources.items():
        (package / f"{name}.py").write_text(source + "\n")
    monkeypatch.syspath_prepend(tmp_path)
    assert {module.removeprefix("sample.") for module in circle_in("sample")} == members
