import os
import signal
from unittest import mock

import fakeredis
import pytest
from hypothesis import HealthCheck
from hypothesis import settings as hypothesis_settings

from later_plugins.core import hosts, settings
from later_plugins.jobs.leases import leases
from later_plugins.rooms import decorating
from later_plugins.storage.opening import open_store
from tests.support import fake_lua, scheduling, shared_rabbit
from tests.support.clock import Clock
from tests.support.processes import Processes
from tests.support.servers import RedisServer
from tests.support.sim import Sim
from tests.topologies.servers import Cluster, Sentinel
from tests.topologies.stores import TOPOLOGIES, store_on

pytest_plugins = ["pytester"]

hypothesis_settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=[HealthCheck.too_slow]
)
hypothesis_settings.load_profile("seeded")


def _is_ambient(variable):
    return variable.startswith(("LATER_", "CELERY_")) or variable in ("REDIS_URL", "RQ_REDIS_URL")


def pytest_configure(config):
    # Imports and fixtures of a wider scope come before `isolated`, and must not find the developer's servers either.
    for variable in list(filter(_is_ambient, os.environ)):
        del os.environ[variable]
    # A shell starts a background job with SIGINT ignored, and the servers that tests interrupt would inherit that.
    if signal.getsignal(signal.SIGINT) == signal.SIG_IGN:
        signal.signal(signal.SIGINT, signal.default_int_handler)
    if hasattr(config, "workerinput"):
        config.rabbit_contact = config.workerinput["rabbit"]
    else:
        rabbit = shared_rabbit.SharedRabbit()
        config.rabbit_contact = rabbit.contact
        config.add_cleanup(rabbit.close)


def pytest_xdist_make_scheduler(config, log):
    return scheduling.FromBothEnds(config, log) if config.getoption("dist") == "loadfile" else None


def pytest_configure_node(node):
    node.workerinput["rabbit"] = node.config.rabbit_contact


def pytest_addoption(parser):
    about = f"run only the tests that take a store, on each of these: all, or some of {','.join(TOPOLOGIES)}"
    parser.addoption("--stores", type=_topologies, default=(), help=about)


def _topologies(text):
    names = TOPOLOGIES if text == "all" else text.replace(",", " ").split()
    if not names or set(names) - set(TOPOLOGIES):
        raise pytest.UsageError(f"--stores={text}: give all, or some of {','.join(TOPOLOGIES)}")
    return names


def pytest_generate_tests(metafunc):
    if "topology" in metafunc.fixturenames and (chosen := metafunc.config.getoption("stores")):
        metafunc.parametrize("topology", chosen)


def pytest_collection_modifyitems(config, items):
    def chosen(item):
        given = item.callspec.params if hasattr(item, "callspec") else {}
        return "topology" in given and given.get("store") == "redis"

    items.sort(key=scheduling.place)
    if config.getoption("stores"):
        config.hook.pytest_deselected(items=[item for item in items if not chosen(item)])
        items[:] = filter(chosen, items)


def _refuse_skip(report):
    if report.skipped and not hasattr(report, "wasxfail") and os.environ.get("CI", "").lower() == "true":
        report.outcome = "failed"
        report.longrepr = f"nothing may be skipped when CI=true. {report.longrepr[2]}"
    return report


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_make_collect_report():
    return _refuse_skip((yield))


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport():
    report = _refuse_skip((yield))
    if report.failed:
        for group in Processes.open:
            report.sections += [(f"log of {process}", process.log[-8_000:]) for process in group.started]
    return report


@pytest.fixture(autouse=True)
def isolated():
    """No test sees the settings, the preferred host or the variables that another left."""
    for variable in list(filter(_is_ambient, os.environ)):
        del os.environ[variable]
    preferred = hosts.prefer(None)
    # Emptied in place: a module that is first imported during a test would keep a stand-in for ever.
    with settings.overridden(), mock.patch.dict(decorating.named_rooms, clear=True):
        yield
    hosts.prefer(preferred)


@pytest.fixture(scope="session")
def redis_server(tmp_path_factory):
    with RedisServer(tmp_path_factory.mktemp("redis")) as server:
        yield server


@pytest.fixture(scope="session", autouse=True)
def quick_fakeredis():
    with fake_lua.compiled_once():
        yield


@pytest.fixture(scope="session")
def cluster(tmp_path_factory):
    with Cluster(tmp_path_factory.mktemp("cluster")) as servers:
        yield servers


@pytest.fixture(scope="session")
def sentinel(tmp_path_factory):
    with Sentinel(tmp_path_factory.mktemp("sentinel")) as servers:
        yield servers


@pytest.fixture
def topology():
    """How the real Redis is reached, if not by its URL. ``--stores`` sets it."""


@pytest.fixture
def redis_url(redis_server):
    return redis_server.fresh_url()


@pytest.fixture
def rabbit_url(pytestconfig):
    return shared_rabbit.fresh_url(pytestconfig.rabbit_contact)


@pytest.fixture(params=["redis", "fakeredis", "sqlite"])
def store(request, tmp_path, topology):
    if topology:
        with store_on(topology, request) as store:
            yield store
        return
    if request.param == "redis":
        target = request.getfixturevalue("redis_url")
    elif request.param == "fakeredis":
        target = fakeredis.FakeRedis(server=fakeredis.FakeServer(), protocol=2)
    else:
        target = tmp_path / "later.sqlite3"
    store = open_store(target)
    yield store
    store.close()


@pytest.fixture
def clock(store):
    store.clock = Clock()
    if store.kind == "sqlite":
        store.synchronous = "OFF"  # no test on a virtual clock cuts the power
    return store.clock


@pytest.fixture
def sim(store, clock, monkeypatch):
    """One worker that the test drives by hand, on each kind of store. Nothing renews a lease unless told to."""
    monkeypatch.setattr(leases, "hold", lambda lease: None)
    settings.configure(store=store)
    sim = Sim(store, clock)
    hosts.prefer(sim)
    sim.pump.beat()
    return sim


@pytest.fixture
def processes(tmp_path_factory):
    with Processes(tmp_path_factory.mktemp("logs")) as group:
        yield group
