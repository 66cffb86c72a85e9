"""Runs the command, in this process or in its own."""

import json
import os
import subprocess
import sys

from click.testing import CliRunner

from later_plugins.cli.main import main


def command(*arguments, exit_code=0):
    """Standard output and standard error, together."""
    return _invoke(arguments, exit_code).output


def as_json(*arguments, exit_code=0):
    # Older clicks mix in standard error, whose remarks follow the JSON.
    return json.JSONDecoder().raw_decode(_invoke([*arguments, "--json"], exit_code).stdout)[0]


def mistake(*arguments, exit_code=1):
    """The one line that it gets."""
    [line] = command(*arguments, exit_code=exit_code).splitlines()
    assert line.startswith("Error: ")
    return line


def words(text, start):
    """The line that begins with ``start``, with single spaces."""
    [line] = [line for line in map(" ".join, map(str.split, text.splitlines())) if line.startswith(start)]
    return line


def process(*arguments, cwd, env=None, exit_code=0):
    argv = [sys.executable, "-m", "later_plugins.cli", *map(str, arguments)]
    done = subprocess.run(argv, cwd=cwd, env=os.environ | (env or {}), capture_output=True, text=True, timeout=120)
    assert done.returncode == exit_code, done.stdout + done.stderr
    return done


def _invoke(arguments, exit_code):
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == exit_code, result.output
    return result
