import threading
from unittest import mock

import pytest

from later_plugins.jobs import leases


def test_with_nothing_held_it_leaves_the_settings_alone(monkeypatch):
    """Its thread outlives a test. Settings that it read would hide the variables that the next test sets."""
    thread, read, sleep, readings, turns = threading.get_ident(), leases.settings, leases.time.sleep, [], [1, 2, 3]

    def settings():
        readings.append(threading.get_ident())
        return read()

    def three_turns(seconds):
        return turns.pop() if threading.get_ident() == thread else sleep(seconds)

    monkeypatch.setattr(leases, "settings", settings)
    with mock.patch.object(leases.time, "sleep", three_turns), pytest.raises(IndexError):
        leases._Keeper()._run()
    assert readings.count(thread) == 1
