"""Django can be set up once in a process, and changes how the library behaves there, so its checks get their own."""

import subprocess
import sys
from pathlib import Path

import pytest

from later_rq import ConfigurationError, call, defer

from .in_django.jobs import double
from .serving import ROOT


@pytest.mark.parametrize("checks", sorted(Path(__file__).parent.glob("in_django/check_*.py")), ids=lambda p: p.stem)
def test_in_a_django_project(checks, redis_url, tmp_path, monkeypatch):
    monkeypatch.setenv("DJANGO_SETTINGS_MODULE", "tests.web.in_django.settings")
    monkeypatch.setenv("WEB_FOLDER", str(tmp_path))
    monkeypatch.setenv("WEB_REDIS", redis_url)
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", "--basetemp", tmp_path / "tests", checks]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def test_on_commit_without_django_says_what_to_do(later):
    with pytest.raises(ConfigurationError, match="Django is not set up in this process"):
        defer(call(double, 1), on_commit=True)
