"""The Python engine is the reference, and the Lua must give the same answer to every step."""

import itertools
import os
import random
import uuid

import pytest

from later_plugins import configure
from later_plugins.core import hosts, ids
from later_plugins.jobs.leases import leases
from later_plugins.storage.opening import open_store
from tests.support.clock import Clock
from tests.support.sim import Sim

from .play import Play
from .trace import differences, record

SEEDS = int(os.environ.get("DIFFERENTIAL_SEEDS", 6))


def trace_of(seed, target):
    store = open_store(target)
    store.synchronous, store.clock = "OFF", Clock()
    configure(store=store)
    with pytest.MonkeyPatch.context() as patch:
        numbers = itertools.count()
        patch.setattr(leases, "hold", lambda lease: None)
        patch.setattr("later_plugins.runtime.attempt._FRESH", (60,))
        patch.setattr("later_plugins.runtime.taking.nonce", lambda: f"take-{next(numbers)}")
        patch.setattr(ids, "_noise", random.Random(seed))
        patch.setattr("later_plugins.jobs.drafting.new_id", lambda: f"job-{next(numbers):05}")
        for module in ("later_plugins.batches.batch", "later_plugins.runtime.pump", "tests.support.sim"):
            patch.setattr(f"{module}.uuid4", lambda: uuid.UUID(int=next(numbers)))
        sim, trace = Sim(store, store.clock), record(store, patch)
        hosts.prefer(sim)
        Play(seed, sim, trace).run(250)
    store.close()
    return trace


@pytest.mark.filterwarnings("ignore::later_plugins.NoWorkerWarning")
@pytest.mark.parametrize("seed", range(SEEDS))
def test_both_stores_give_the_same_replies_and_show_the_same_state(seed, redis_url, tmp_path):
    on_redis, on_sqlite = trace_of(seed, redis_url), trace_of(seed, tmp_path / "later.sqlite3")
    assert len(on_sqlite) > 500
    for at, (lua, python) in enumerate(zip(on_redis, on_sqlite, strict=False)):
        found = list(differences(lua, python))
        assert not found, f"reply {at}, to {python[0]}: {found}"
    assert len(on_redis) == len(on_sqlite)
