import os
import socket
import sys
import threading
from importlib import import_module

import pytest

from later_plugins.core import hosts, settings
from later_plugins.runtime.pump import Pump
from later_plugins.schedule.deferred import defer
from later_plugins.storage.forks import forks
from later_plugins.storage.opening import open_store
from tests.support.clock import Clock
from tests.support.sim import Sim

pytestmark = pytest.mark.filterwarnings("ignore:.*multi-threaded:DeprecationWarning")


def in_a_child(look=lambda: True):
    if (child := os.fork()) == 0:
        os._exit(0 if look() else 1)
    return os.waitpid(child, 0)[1] == 0


def test_a_fork_does_not_wait_for_a_pump_that_waits_for_its_broker(tmp_path):
    publishing, answered, store = threading.Event(), threading.Event(), open_store(tmp_path / "later.db")
    settings.configure(store=store)
    store.clock = Clock()
    sim, waits = Sim(store, store.clock), []
    hosts.prefer(sim)
    sim.task(name="plain")
    sim.publish = lambda jobs: (publishing.set(), waits.append(answered.wait(20)), {})[2]
    pump = Pump(sim, "pump", lambda: ["default"], list)
    pump.start()
    defer(sim.call("plain", 1), delay=1)
    store.clock.now += 1_000
    assert publishing.wait(20)
    assert in_a_child()
    answered.set()
    pump.stop()
    assert waits == [True]


def test_nor_for_one_that_waits_for_a_silent_store():
    with socket.create_server(("127.0.0.1", 0)) as silent:
        settings.configure(store=(store := open_store(f"redis://127.0.0.1:{silent.getsockname()[1]}")))
        pump = Pump(Sim(store, Clock()), "pump", list, list)
        thread = threading.Thread(target=pump.run)
        thread.start()
        with silent.accept()[0] as link:
            link.recv(65_536)
            assert in_a_child(lambda: pump.complaint is None)  # it has not yet given up on its first request
            pump._stopping.set()
    thread.join()


def test_a_fork_waits_for_an_import_which_may_use_the_store(tmp_path, monkeypatch):
    (tmp_path / "slow_import.py").write_text(
        "import sys, time\nfrom later_plugins.storage.forks import forks\nsys.began.set()\ntime.sleep(0.2)\n"
        "with forks.kept_out():\n    done = True\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "began", threading.Event(), raising=False)

    def work():
        with forks.held_off():
            import_module("slow_import")

    threading.Thread(target=work, daemon=True).start()
    assert sys.began.wait(20)
    assert in_a_child(lambda: hasattr(sys.modules["slow_import"], "done"))
