"""What the hosts do not promise to keep is used in one module of each, and checked as a worker starts."""

import ast
import sys

import pytest
import redis
import rq

import later_rq
from later_plugins import ConfigurationError
from tests.support.rig import ROOT, running

NEWER_CELERY = """
import sys, celery, celery.bin.celery, celery.worker.request
celery.__version__ = "9.0"
{change}
sys.argv = "celery -A tests.workers.app worker -l INFO -P solo --without-mingle --without-gossip".split()
celery.bin.celery.main()
"""


@pytest.mark.parametrize("package", ["later_celery", "later_rq"])
def test_no_other_module_touches_a_private_name_of_the_host(package):
    paths = [path for path in (ROOT / package).glob("*.py") if path.stem not in ("internals", "testing")]
    nodes = [node for path in paths for node in ast.walk(ast.parse(path.read_text()))]
    attributes = [node for node in nodes if isinstance(node, ast.Attribute)]
    ours = {node.name for node in nodes if isinstance(node, ast.FunctionDef)}
    ours |= {node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)}
    ours |= {node.attr for node in attributes if isinstance(node.ctx, ast.Store) and ast.unparse(node.value) == "self"}
    private = {node.attr for node in attributes if node.attr.startswith("_") and not node.attr.endswith("__")}
    assert private - ours == set()


@pytest.mark.parametrize("drops", [False, True])
def test_a_celery_worker_goes_by_the_names_and_not_by_the_version(request, drops):
    with running(request, "celery-sqlite-sqlite") as rig:
        change = "del celery.worker.request.Request._announce_revoked" if drops else ""
        worker = rig.processes.start(
            [sys.executable, "-c", NEWER_CELERY.format(change=change)], rig.env, cwd=rig.folder
        )
        if drops:
            assert worker.wait() != 0
            assert "not been tested with Celery 9.0" in worker.log
            assert "Request._announce_revoked" in worker.log
        else:
            assert rig.send("limited", 7).get(60) == 7


def test_an_rq_worker_names_the_version_and_the_hook_that_it_lacks(monkeypatch, redis_url):
    owner = next(kind for kind in rq.SimpleWorker.__mro__ if "handle_job_retry" in vars(kind))
    monkeypatch.delattr(owner, "handle_job_retry")
    worker = later_rq.SimpleWorker(["default"], connection=redis.Redis.from_url(redis_url))
    with pytest.raises(ConfigurationError, match=rf"tested with RQ {rq.VERSION}.*Worker\.handle_job_retry"):
        worker.work(burst=True)
