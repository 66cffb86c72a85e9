"""``inspect`` and ``doctor`` beside the workers and messages of each host."""

import pytest

from later_plugins.core import settings
from later_plugins.jobs.queries import live_workers
from tests.cli.running import as_json, command, process
from tests.support.rig import running

APP = "tests.diagnosis.app"
ARGUMENTS = ("acme", "hunter2", {"page": 7, "headers": {"Authorization": "hunter3"}})
PREVIEW = "'acme', ***, {'page': 7, 'headers': {'Authorization': ***}}"
pytestmark = pytest.mark.filterwarnings("ignore::later_plugins.NoWorkerWarning")


def arguments(job):
    return as_json("inspect", job.id)["arguments"]


@pytest.mark.parametrize("setup", ["celery-redis-sqlite", "rq-redis-redis", "local-sqlite-sqlite"])
def test_a_hung_job_is_named_with_its_worker_and_its_secrets_are_masked(request, setup):
    with running(request, setup, app=APP) as rig:
        hung = rig.send("charge", *ARGUMENTS)
        rig.worker()
        rig.notes("charge", 1)
        behind = rig.later.defer(rig.call("charge", *ARGUMENTS))
        [worker] = live_workers(rig.store)

        assert (arguments(hung), arguments(behind)) == (PREVIEW, PREVIEW)
        assert as_json("inspect", hung.id)["worker"] == worker.name
        assert as_json("inspect", behind.id)["hold"]["cause"] == "concurrency"
        [finding] = [one for one in as_json("doctor") if one["check"] == "rooms"]
        assert hung.id in finding["message"]
        assert f"on the worker {worker.name}" in finding["message"]
        if rig.host == "celery":
            rig.later.defer(rig.later.call("shop.removed", 1), delay="1d")
            assert "knows the task shop.removed" in command("doctor", exit_code=1)
        rig.release("acme")


def test_celerys_pickles_and_its_own_way_to_hide_arguments(request):
    with running(request, "celery-redis-redis", app=APP) as rig:
        call = rig.call("charge", *ARGUMENTS)
        assert arguments(rig.later.defer(call.set(serializer="pickle"))) == PREVIEW
        assert "acme" not in arguments(rig.later.defer(call.set(argsrepr="(<hidden>)")))


def test_previews_can_be_replaced_or_turned_off_also_for_a_reader_without_the_app(request):
    with running(request, "local-sqlite-sqlite", app=APP) as rig:
        call = rig.call("charge", *ARGUMENTS)
        before = rig.later.defer(call)
        with settings.overridden(preview=lambda task, args, kwargs: f"for {args[0]}"):
            own = rig.later.defer(call)
            assert arguments(own) == "for acme"
        with settings.overridden(preview=False):
            off = rig.later.defer(call)
            assert arguments(before) is None
        assert [arguments(job) for job in (before, own, off)] == [PREVIEW, None, None]


@pytest.mark.parametrize("setup", ["rq-redis-redis", "local-sqlite-sqlite"])
def test_with_the_app_doctor_names_a_function_that_cannot_be_imported(request, setup):
    with running(request, setup, app=APP) as rig:
        for call in (rig.call("echo"), rig.later.call("shop.removed")):
            rig.later.defer(call, delay="1d")
        shown = process("doctor", "--app", APP, cwd=rig.folder, env=rig.env, exit_code=1).stdout
        assert (shown.count("knows the task"), "knows the task shop.removed" in shown) == (1, True)
