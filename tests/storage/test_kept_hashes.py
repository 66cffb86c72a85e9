"""A hash that outlived its script would have Redis run the old one. Each start is a new interpreter."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import later_plugins

START = """
import hashlib, json, pathlib
from later_plugins.storage import scripts

folder = scripts.Scripts(pathlib.Path("lua").absolute())
scripts.assemble_all()
sha = folder.step.sha
assembled = scripts._code.cache_info().currsize > 0
assert sha == hashlib.sha1(folder.step.source.encode()).hexdigest()
print(json.dumps([sha, assembled]))
"""


@pytest.fixture
def start(tmp_path):
    shutil.copytree(Path(later_plugins.__file__).parent, tmp_path / "later_plugins")
    (tmp_path / "lua" / "lib").mkdir(parents=True)
    (tmp_path / "lua" / "lib" / "own.lua").write_text("local own = 'mine'\n")
    (tmp_path / "lua" / "step.lua").write_text("-- Include: own, jobs/extra\nreturn {own, extra, EXTRA}\n")
    (tmp_path / "later_plugins" / "jobs" / "redis" / "lua" / "lib" / "extra.lua").write_text("local extra = 1\n")
    with (tmp_path / "later_plugins" / "jobs" / "constants.py").open("a") as constants:
        constants.write("EXTRA = 1\n")

    def start(*options):
        env = {**os.environ, "PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": ""}
        return json.loads(subprocess.check_output([sys.executable, *options, "-c", START], cwd=tmp_path, env=env))

    return start


def test_the_next_worker_assembles_nothing_until_something_that_makes_a_script_changes(start, tmp_path):
    sha, assembled = start()
    assert assembled
    assert start() == [sha, False]
    for name, old, new in [
        ("lua/step.lua", "{own", "{0, own"),
        ("lua/lib/own.lua", "mine", "ours"),
        ("later_plugins/jobs/redis/lua/lib/extra.lua", "1", "2"),
        ("later_plugins/jobs/constants.py", "EXTRA = 1", "EXTRA = 22"),
        ("later_plugins/storage/lua/epilogue.lua", "\n", " \n"),
        ("later_plugins/storage/lua_linking.py", 'f"local {', 'f"local  {'),
        ("later_plugins/storage/scripts.py", "function body()", "function body( )"),
    ]:
        (tmp_path / name).write_text((tmp_path / name).read_text().replace(old, new))
        before, (sha, _) = sha, start()
        assert sha != before, name


def test_a_worker_starts_where_hashes_are_damaged_or_cannot_be_kept(start, tmp_path):
    cache = tmp_path / "lua" / "__pycache__"
    assembled = start("-B")
    assert not cache.exists()
    assert start() == assembled
    [file] = cache.iterdir()
    file.write_bytes(file.read_bytes()[:-9])
    assert start() == assembled
    file.unlink()
    file.mkdir()
    assert start() == assembled
    assert list(cache.iterdir()) == [file]
