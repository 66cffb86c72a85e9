"""What mypy and pyright say of programs that use the library. Run it with ``tox -e types``.

In ``uses/``, a line that ends in ``# wrong`` must be reported, and no other. Nothing in the manual may be.
"""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.docs.test_manual import PAGES, ROOT, blocks

USES = sorted((Path(__file__).parent / "uses").glob("*.py"))
EXAMPLES = {f"page_{page.stem.lower().replace('-', '_')}.py": page for page in PAGES if blocks(page, "python")}


def run(folder, *command):
    done = subprocess.run([sys.executable, "-m", *command], cwd=folder, capture_output=True, text=True)
    assert done.returncode in (0, 1), done.stdout + done.stderr
    return done.stdout


def mypy(folder):
    """Strict, but for what an example is free to leave unannotated, and the libraries that have no types."""
    (folder / "mypy.ini").write_text(
        f"[mypy]\nstrict = True\nmypy_path = {ROOT}, {ROOT / 'plugins'}\ncache_dir = {ROOT / '.mypy_cache' / 'uses'}\n"
        "[mypy-" + ",".join(name.removesuffix(".py") for name in EXAMPLES) + "]\n"
        "disable_error_code = no-untyped-def, no-untyped-call, untyped-decorator, import-untyped, var-annotated,"
        " type-arg\n"
    )
    output = run(folder, "mypy", "--follow-imports=silent", "--output=json", ".")
    found = map(json.loads, filter(None, output.splitlines()))
    return [(Path(each["file"]).name, each["line"], each["message"]) for each in found if each["severity"] == "error"]


def pyright(folder):
    settings = {"extraPaths": [str(ROOT), str(ROOT / "plugins")], "pythonVersion": "3.10"}
    settings["useLibraryCodeForTypes"] = False  # like mypy, it then makes no guesses about Django
    (folder / "pyrightconfig.json").write_text(json.dumps(settings))
    # With --outputjson it does not go online to look for a newer release.
    found = json.loads(run(folder, "pyright", "--outputjson", "--pythonpath", sys.executable))["generalDiagnostics"]
    errors = (each for each in found if each["severity"] == "error")
    return [(Path(each["file"]).name, each["range"]["start"]["line"] + 1, each["message"]) for each in errors]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("programs")
    for path in USES:
        shutil.copy(path, folder)
    for name, page in EXAMPLES.items():
        (folder / name).write_text("\n\n".join(blocks(page, "python")))
    return folder


@pytest.fixture(scope="module", params=[mypy, pyright], ids=lambda checker: checker.__name__)
def errors(request, folder):
    return request.param(folder)


def compare(folder, name, errors):
    lines = dict(enumerate((folder / name).read_text().splitlines(), 1))
    wrong = {number for number, line in lines.items() if line.endswith("# wrong")}
    reported = {number: message for file, number, message in errors if file == name}
    faults = [f"{name}:{n}: refused: {lines[n].strip()}\n    {reported[n]}" for n in sorted(reported.keys() - wrong)]
    faults += [f"{name}:{n}: let through: {lines[n].strip()}" for n in sorted(wrong - reported.keys())]
    if faults:
        pytest.fail("\n".join(faults), pytrace=False)


@pytest.mark.parametrize("name", [path.name for path in USES])
def test_every_wrong_line_is_reported_and_no_right_one(folder, name, errors):
    compare(folder, name, errors)


@pytest.mark.parametrize("name", EXAMPLES)
def test_the_manuals_examples_pass(folder, name, errors):
    compare(folder, name, errors)
