"""Runs luacheck on every script put together, since a file alone does not show the locals of its libraries."""

import re
import subprocess
from collections import Counter

from later_plugins.storage.scripts import Script
from tests.support.lua import BODIES, FILES
from tests.support.servers import find_program

OPTIONS = "--no-config --std lua51 --read-globals redis cjson KEYS ARGV --max-line-length 120 --formatter plain --codes"


def findings(bodies, scratch):
    """What a library defines counts as unused only if it is unused in every script that includes the library."""
    luacheck = find_program("luacheck", "lua-check")
    scripts = {str(number): Script(body, as_written=True) for number, body in enumerate(bodies)}
    for name, script in scripts.items():
        (scratch / name).write_text(script.source, "utf-8")
    done = subprocess.run([luacheck, *scripts, *OPTIONS.split()], cwd=scratch, capture_output=True, text=True)
    assert done.returncode in (0, 1, 2), done.stderr
    assert not done.stderr
    found = Counter()
    for finding in done.stdout.splitlines():
        name, line, _, message = finding.split(":", 3)
        found[scripts[name].origin(int(line)), re.sub(r" on line \d+", "", message)] += 1
    uses = Counter(file for script in scripts.values() for file in script.files)
    return sorted(
        f"{place}:{message}"
        for (place, message), count in found.items()
        if "(W2" not in message or count >= uses[place.rpartition(":")[0]]
    )


def test_luacheck_finds_nothing_in_any_script(tmp_path):
    assert len(BODIES) > 50
    assert findings(BODIES, tmp_path) == []


def test_every_library_is_in_some_script():
    used = {file for body in BODIES for file in Script(body, as_written=True).files}
    assert [path for path in FILES if not any(path.as_posix().endswith(file) for file in used)] == []


def test_a_finding_names_its_file_and_line(tmp_path):
    (tmp_path / "lib").mkdir()
    (tmp_path / "lib/shared.lua").write_text("local used_once = 1\nlocal never_used = 2\n")
    (tmp_path / "one.lua").write_text("-- Include: shared\nreturn used_once\n")
    (tmp_path / "two.lua").write_text("-- Include: shared\n\nreturn Job.get(request.id)\n")
    found = findings([tmp_path / "one.lua", tmp_path / "two.lua"], tmp_path)
    assert [line.removeprefix(f"{tmp_path}/") for line in found if line.startswith(str(tmp_path))] == [
        "lib/shared.lua:2: (W211) unused variable 'never_used'",
        "two.lua:3: (W113) accessing undefined variable 'Job'",
    ]
