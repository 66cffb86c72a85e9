"""The plain host beside the others, each time in a fresh interpreter."""

import subprocess
import sys

import pytest

PLAIN = "import later_plugins as later; later.waiting_room; job = later.call('app.task')"


def output_of(code, folder):
    return subprocess.run([sys.executable, "-c", code], cwd=folder, capture_output=True, text=True, check=True).stdout


@pytest.mark.parametrize(("package", "kind"), [("later_rq", "RQHost"), ("later_celery", "CeleryHost")])
def test_a_plain_call_does_not_make_it_outrank_another_host(tmp_path, package, kind):
    code = f"""{PLAIN}
from later_plugins.core.hosts import default_host
from later_plugins.storage.current import current_store
current_store(job.host)
from {package} import call
print(type(default_host()).__name__)"""
    assert output_of(code, tmp_path).strip() == kind


def test_sending_needs_only_a_file_and_loads_no_other_host(tmp_path):
    code = f"""{PLAIN}
import sys, later_plugins.cli.run, later_plugins.worker.supervisor
print(later.defer(job).status(), *{{"celery", "rq", "redis"}} & sys.modules.keys())"""
    assert output_of(code, tmp_path).strip() == "queued"
    assert (tmp_path / "later.sqlite3").exists()
