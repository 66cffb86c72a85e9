"""Runs a feature's play so that nothing but the kind of store can change what happens."""

import contextvars
import importlib
import itertools
import pkgutil
import random
import time
import uuid
from contextlib import closing
from functools import cache
from types import SimpleNamespace

import pytest

import later_plugins
from later_plugins import configure
from later_plugins.core import hosts, ids
from later_plugins.jobs.leases import leases
from later_plugins.schedule import definition
from later_plugins.stats.store import stats_store
from later_plugins.storage.opening import open_store
from later_plugins.streams import subscriptions
from tests.support import sim as sim_module
from tests.support.clock import Clock

from .coalescing import CoalescingPlay
from .finding import FindingPlay
from .jobs import JobsPlay
from .quotas import QuotasPlay
from .schedules import SchedulesPlay
from .streams import StreamsPlay
from .trace import Trace, record
from .workflows import WorkflowsPlay

PLAYS = {
    "jobs": JobsPlay,
    "finding": FindingPlay,
    "quotas": QuotasPlay,
    "coalescing": CoalescingPlay,
    "schedules": SchedulesPlay,
    "streams": StreamsPlay,
    "workflows": WorkflowsPlay,
}
OPERATIONS = 200
_PACKAGES = ("jobs", "rooms", "batches", "schedule", "streams", "workflows", "coalescing", "runtime")


@cache
def modules():
    """Those of the features, including the ones that are otherwise imported at their first use."""
    found = []
    for name in _PACKAGES:
        package = importlib.import_module(f"{later_plugins.__name__}.{name}")
        found += (module.name for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}."))
    return list(map(importlib.import_module, found))


def play(name, seed, target, expected=None):
    """The trace of one play. Given an ``expected`` one, it fails at the first reply that differs."""
    trace = Trace(expected)
    with closing(open_store(target)) as store, pytest.MonkeyPatch.context() as patch:
        store.synchronous, store.clock = "OFF", Clock()
        configure(store=store)
        _remove_chance(patch, seed)
        patch.setattr(leases, "hold", lambda lease: None)
        patch.setattr(definition, "declared", {})
        patch.setattr(subscriptions, "declared", {})
        sim = sim_module.Sim(store, store.clock)
        record(store, patch, trace)
        hosts.prefer(sim)
        # A context of its own, since a consumer leaves its last event in hand.
        contextvars.Context().run(lambda: PLAYS[name](seed, sim, trace).run(OPERATIONS))
        stats_store(store).series()
    trace.append(("end", None))
    return trace


def _remove_chance(patch, seed):
    """Ids count up, and the machine's clock stands still. They are found by identity, wherever they are imported."""
    numbers, now = itertools.count(), time.monotonic()
    stand_ins = [
        (uuid.uuid4, lambda: uuid.UUID(f"{next(numbers):08x}" * 4)),
        (ids.new_id, lambda: f"job-{next(numbers):05}"),
        (time, SimpleNamespace(**vars(time) | {"monotonic": lambda: now})),
    ]
    patch.setattr(ids, "_noise", random.Random(seed))
    for module in (*modules(), sim_module):
        if ".redis" in module.__name__:  # its ids only mark repeats, and must not use up the numbers of both sides
            continue
        for name, value in list(vars(module).items()):
            for real, stand_in in stand_ins:
                if value is real:
                    patch.setattr(module, name, stand_in)
