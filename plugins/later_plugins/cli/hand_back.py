"""``later hand-back``"""

from __future__ import annotations

import signal
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import click

from ..core.broker_words import broker_in_words
from ..runtime.handing_back import HandBack, Inventory
from ..storage.current import current_store
from .app_hosts import app_host
from .errors import Mistake
from .options import store_options
from .output import note, say

_MOST_NAMES = 20


@click.command("hand-back")
@click.option("--yes", "-y", is_flag=True, help="Do not ask first.")
@store_options(needs_app=True)
def command(yes: bool) -> None:
    """Send an app's stored jobs to its broker, for workers without later-plugins.

    Stop the app's senders, and its workers that have the library, first. Limits no longer apply to these jobs. If it
    is interrupted, run it again.
    """
    host = app_host(current_store())
    store = current_store(host)
    hand_back = HandBack(store, host)
    found = hand_back.inventory()
    states = ", ".join(f"{count:,} {state}" for state, count in sorted(found.states.items()))
    say(f"The store {store.location} holds {found.states.total():,} job(s) for {broker_in_words(host.broker)}.")
    if states:
        say(f"They are: {states}. No limit will hold them back.")
    _say_what_stays(found)
    if not yes:
        click.confirm("Hand them back?", abort=True)

    sent = refused = 0
    try:
        with _interruptions() as interrupted:
            for job, error in hand_back.run():
                if error:
                    note(f"Job {job.id} of {job.task} stays in the store: {type(error).__name__}: {error}")
                sent, refused = sent + (error is None), refused + (error is not None)
                if interrupted:
                    raise Mistake("interrupted: run the command again to hand back the rest")
    finally:
        for job in hand_back.lost:
            say(f"Job {job.id} of {job.task} failed as Lost: its worker died while it ran, and it may not run twice.")
        say(f"Handed back {sent:,} job(s).")
    if refused:
        raise Mistake(f"{refused:,} job(s) could not be read here: run the command where the app's workers run")
    if found.states["scheduled"] and host.broker.startswith("rq:"):
        say("RQ queues the jobs that are not due yet only while a worker runs with --with-scheduler.")


def _say_what_stays(found: Inventory) -> None:
    lost = {
        "Schedules, which will not fire again": found.schedules,
        "Subscriptions, whose events will no longer become jobs": found.subscriptions,
        "Batches, whose callbacks will not run and whose results stay incomplete": found.batches,
        "Workflow runs, whose steps that have not become jobs will not run": found.runs,
    }
    if any(lost.values()):
        say("These cannot be handed back:")
    for what, names in lost.items():
        if names:
            say(f"  {what}: {_listed(names)}")
    if found.event_jobs:
        say(f'{found.event_jobs:,} job(s) of subscriptions will get {{"later_event": JSON text}} in place of an Event.')
    for broker, count in sorted(found.others.items()):
        say(f"{count:,} job(s) for {broker_in_words(broker)} are not this app's, and stay.")


def _listed(names: Sequence[str]) -> str:
    more = f" and {len(names) - _MOST_NAMES:,} more" if len(names) > _MOST_NAMES else ""
    return ", ".join(names[:_MOST_NAMES]) + more


@contextmanager
def _interruptions() -> Iterator[list[int]]:
    """Notes a signal for later, since stopping between a job's message and its record would send it twice."""
    heard: list[int] = []
    numbers = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
    before = {number: signal.signal(number, lambda number, _: heard.append(number)) for number in numbers}
    try:
        yield heard
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
