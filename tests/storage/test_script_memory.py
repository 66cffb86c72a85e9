"""A forking worker hashes every script as it starts, and each fork pays for whatever that leaves in memory."""

import gc
import tracemalloc
from pathlib import Path

import later_plugins
from later_plugins.storage.scripts import Script

BODY = Path(later_plugins.__file__).parent / "jobs" / "redis" / "lua" / "take.lua"


def test_a_script_keeps_its_hash_without_its_text():
    size, script = len(Script(BODY).source), Script(BODY)
    tracemalloc.start()
    try:
        assert script.sha
        gc.collect()
        kept, _ = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert kept < size / 4
