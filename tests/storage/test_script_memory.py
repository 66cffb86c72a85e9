"""A forking worker hashes every script as it starts, and each fork pays for whatever that leaves in memory."""

import gc
import tracemalloc
from pathlib import Path

import later_plugins
from later_plugins.storage.scripts import Script

BODY = Path(later_plugins.__file__).parent / "jobs" / "redis" / "lua" / "take.lua"


def test_a_script_keeps_its_hash_without_its_text():
    size, script = len(Script(BODY).source), Script(BODY)
    tracemalloc.start(30)
    try:
        assert script.sha
        gc.collect()
        # Threads that other tests began allocate too.
        ours = tracemalloc.take_snapshot().filter_traces([tracemalloc.Filter(True, __file__, all_frames=True)])
    finally:
        tracemalloc.stop()
    assert sum(trace.size for trace in ours.traces) < size / 4
