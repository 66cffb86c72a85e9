import pytest

from tests.support.rig import Rig

APP = "tests.guest.app"


@pytest.fixture(scope="module")
def shared(request):
    with Rig(request, request.param, app=APP, options=_options(request.param)) as rig:
        rig.parent = rig.worker(env={"RIG_PUMPS": "1", "LATER_APP": APP})
        yield rig


@pytest.fixture
def rig(shared):
    with shared.active():
        yield shared


def _options(setup):
    return {"worker_deduplicate_successful_tasks": True} if setup.startswith("celery") else {}
