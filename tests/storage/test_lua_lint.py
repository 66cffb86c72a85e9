"""Runs luacheck on every script put together, since a file alone does not show the locals of its libraries."""

import re
import subprocess
from collections import Counter, defaultdict

from later_plugins.storage.scripts import Script
from tests.support.lua import BODIES, FILES
from tests.support.servers import find_program

OPTIONS = "--no-config --std lua51 --read-globals redis cjson KEYS ARGV --max-line-length 120 --formatter plain --codes"
BODY = "local function body()\n"


def together(libraries, scripts):
    """The lines of a file in which these scripts share their libraries, each with its script and its number there."""
    shared, lines = libraries.count("\n"), []
    for script in scripts:
        own = [(text, script, number) for number, text in enumerate(script.source.splitlines(keepends=True), 1)]
        lines = lines or own[:shared]
        if own[shared:]:
            lines += [("pcall(function()\n", script, shared + 1), *own[shared:], ("end)\n", script, len(own))]
    return lines


def findings(bodies, scratch):
    """What a library defines counts as unused only if it is unused in every script that includes the library."""
    luacheck = find_program("luacheck", "lua-check")
    alike = defaultdict(list)
    for script in (Script(body, as_written=True) for body in bodies):
        libraries, start, _ = script.source.partition(BODY)
        alike[libraries if start else script.source].append(script)
    groups = {str(number): together(*group) for number, group in enumerate(alike.items())}
    for name, lines in groups.items():
        (scratch / name).write_text("".join(text for text, _, _ in lines), "utf-8")
    done = subprocess.run([luacheck, *groups, *OPTIONS.split()], cwd=scratch, capture_output=True, text=True)
    assert done.returncode in (0, 1, 2), done.stderr
    assert not done.stderr
    found = Counter()
    for finding in done.stdout.splitlines():
        name, line, _, message = finding.split(":", 3)
        _, script, number = groups[name][int(line) - 1]
        found[script.origin(number), re.sub(r" on line \d+", "", message)] += 1
    uses = Counter(file for scripts in alike.values() for file in {file for each in scripts for file in each.files})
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
