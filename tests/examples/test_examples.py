"""The examples, and the package as users install it."""

import re
import shutil
import site
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


def run_example(processes, python, script, count, **options):
    example = processes.start([python, script], **options)
    assert example.wait(150) == 0
    [refused] = re.findall(rf"{count} succeeded, 0 failed, and the API (?:answered 429|refused) (\d+)", example.log)
    # A loaded machine can hold a request up for longer than the margin. With no limit, most would be refused.
    assert int(refused) < count / 5
    return example.log


def test_the_quickstart_runs_from_a_wheel_outside_the_checkout(processes, tmp_path):
    source, installed = tmp_path / "source", tmp_path / "installed"
    shutil.copytree(ROOT, source, ignore=shutil.ignore_patterns(".*", "*.egg-info", "build", "tests", "__pycache__"))
    build = f"from setuptools import build_meta; build_meta.build_wheel({str(tmp_path)!r})"
    subprocess.run([sys.executable, "-c", build], cwd=source, check=True)
    shutil.unpack_archive(next(tmp_path.glob("*.whl")), installed, "zip")
    data = {path.relative_to(ROOT / "plugins") for kind in ("lua", "sql") for path in ROOT.glob(f"plugins/**/*.{kind}")}
    assert [path for path in [*data, Path("later_rq/lua/park.lua")] if not (installed / path).exists()] == []

    # A bare environment that sees the dependencies, but not the hook through which the checkout is installed.
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "venv"], check=True)
    script = shutil.copy(ROOT / "examples" / "quickstart.py", tmp_path)
    env = {"PYTHONPATH": ":".join([str(installed), *site.getsitepackages()])}
    log = run_example(processes, tmp_path / "venv" / "bin" / "python", script, 50, env=env, cwd=tmp_path)
    assert f"counted {sum(repo**2 for repo in range(50)):,} stars" in log
    assert "repo-49" not in log


@pytest.mark.parametrize(("name", "count"), [("tenants", 90), ("llm", 260)])
def test_the_quota_examples_run(processes, tmp_path, name, count):
    script = ROOT / "examples" / "quotas" / f"{name}.py"
    run_example(processes, sys.executable, script, count, env={"MINUTE": "1"}, cwd=tmp_path)
