"""Coalesced calls on the ``sim`` fixture, whose steps a test takes one by one."""

import contextvars
import json
from contextlib import ExitStack

import pytest

from later_plugins import RetryAfter
from later_plugins.coalescing.calls import gathered
from later_plugins.core.messages import Outcome
from later_plugins.jobs.running import Declined
from later_plugins.rooms.entries import Entry
from later_plugins.runtime.coalescing import LeadingAttempt
from later_plugins.runtime.followers import HostItems, ItemCall

on_real_stores = pytest.mark.parametrize("store", ["redis", "sqlite"], indirect=True)
"""For a test of many steps, which fakeredis runs several times as slowly."""


class SimItems(HostItems):
    """An item whose result is a ``TimeoutError`` is retried."""

    def calls(self, jobs, most_bytes):
        return (ItemCall(json.loads(job.payload)["args"], {}) for job in jobs)

    def end(self, item):
        return item.completion(outcome_of(item.result))


def outcome_of(result):
    if isinstance(result, TimeoutError):
        return Outcome("retrying", next={"delay": 500})
    return Outcome.failed(result) if isinstance(result, Exception) else Outcome("succeeded", result)


class Call:
    """Takes a job that the store has started as far as its body. ``items`` is ``None`` if that must not run."""

    def __init__(self, sim, held):
        self.held, self.items, self._context, self._body = held, None, contextvars.Context(), ExitStack()
        self._attempt = LeadingAttempt(sim.runtime, held._start, sim.rooms(held.sent.task), SimItems())
        try:
            self._context.run(self._body.enter_context, self._attempt.around_body(entry := Entry(), held.args, {}))
        except Declined as declined:
            if declined.error:
                self._context.run(self._attempt.finish, Outcome.failed(declined.error))
        else:
            self._items = gathered[entry]
            self.items = self._items.values

    def end(self, results=None):
        self._items.keep(results)
        self._context.run(self._end, self._items.results[0])

    def _end(self, own):
        if isinstance(own, RetryAfter):
            self._attempt.postpone(self._attempt.refusal(own))
        self._body.close()
        if not isinstance(own, RetryAfter):
            self._attempt.finish(outcome_of(own))


def calls(sim):
    """Begin every call that can go now."""
    return [call for held in iter(sim.take, None) if (call := Call(sim, held)).items]
