"""A backlog of LLM calls through the ``openai`` SDK, against a mock with buckets of requests and of tokens.

Replies take two seconds at the median and up to twelve. The limit is known; or it is unknown, so that the rooms and
``limits`` are given four times the truth; or it is unknown and no header tells of it. Every contender has its own mock,
Redis database and worker of 32 threads, and all run side by side, since they mostly wait. The ideal lets each call in,
in order, at the moment that the buckets allow.

BENCH_MINUTE shortens the minute and the replies for a quick look. That is unfair to the SDK, whose back-off is fixed.
"""

import json
import os
import random
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack
from itertools import accumulate

from celery import Celery

from examples.quotas.mocks import OpenAI
from tests.support.waiting import wait_until

from .support import ROOT, Lab, Row, lab

MINUTE = int(os.environ.get("BENCH_MINUTE", "60"))
REQUESTS, TOKENS, JOBS = 300, 200_000, 660
CALLS = [(f"prompt {number}", random.Random(number).randrange(250, 2_000, 250)) for number in range(JOBS)]
SCENES = {
    "limit known": {"guess": 1, "silent": False},
    "limit unknown": {"guess": 4, "silent": False},
    "limit unknown, no headers": {"guess": 4, "silent": True},
}
PEERS = {
    "the SDK's 2 retries": {"way": "sdk", "sdk_retries": 2},
    "the SDK with endless retries": {"way": "sdk", "sdk_retries": 10**6},
    "autoretry_for with backoff": {"way": "autoretry"},
    "limits with backoff": {"way": "limits"},
}


class Contender:
    def __init__(self, place: Lab, api: OpenAI, database: int, setup: dict) -> None:
        self.api, self._url, self._notes = api, place.redis.url(database), place.folder / f"notes-{database}"
        sizes = {"minute": MINUTE, "requests": REQUESTS * setup["guess"], "tokens": TOKENS * setup["guess"]}
        environment = {"BENCH_URL": self._url, "BENCH_NOTES": str(self._notes)}
        environment["BENCH_SETUP"] = json.dumps(setup | sizes | {"api": api.url})
        command = [sys.executable, "-m", "celery", "-A", "benchmarks.providers_app", "worker", "-P", "threads"]
        command += ["-c", "32", "--without-mingle", "--without-gossip", "--without-heartbeat"]
        self._notes.touch()
        place.processes.start(command, environment, ROOT)

    def notes(self, kind: str) -> list[tuple[float, int]]:
        lines = map(str.split, self._notes.read_text().split("\n")[:-1])
        return [(float(moment), int(number)) for found, number, moment in lines if found == kind]

    def send(self) -> None:
        self._began = time.time()
        with Celery(broker=self._url, set_as_current=False) as app:
            for arguments in CALLS:
                app.send_task("complete", arguments)

    @property
    def seconds(self) -> float:
        return max(self.notes("ended"))[0] - self._began

    @property
    def lost(self) -> int:
        return JOBS - sum(succeeded for _, succeeded in self.notes("ended"))

    @property
    def ideal(self) -> float:
        totals = accumulate(tokens for _, tokens in CALLS)
        starts = (max(total / TOKENS, count / REQUESTS, 1) - 1 for count, total in enumerate(totals, start=1))
        return max(start * MINUTE + self.api.delay(prompt) for start, (prompt, _) in zip(starts, CALLS, strict=True))


def race(setups: dict[tuple[str, str], dict]) -> Iterator[Row]:
    """``setups`` is by scene and contender, where ours has no name."""
    with lab() as place, ExitStack() as mocks:
        distinct, field = {}, {}
        for name, setup in setups.items():
            same = str(setup if setup["way"] in ("rooms", "limits") else setup | {"guess": 1})  # the rest take no limit
            if same not in distinct:
                api = mocks.enter_context(OpenAI(REQUESTS, TOKENS, MINUTE, MINUTE / 30, tells=not setup["silent"]))
                distinct[same] = Contender(place, api, len(distinct), setup)
            field[name] = distinct[same]
        wait_until(lambda: all(contender.notes("ready") for contender in field.values()), 120)
        for contender in distinct.values():
            contender.send()
        deadline = time.monotonic() + 10 * MINUTE  # what has not ended by then counts as lost
        while time.monotonic() < deadline and any(len(one.notes("ended")) < JOBS for one in field.values()):
            time.sleep(1)

        for (scene, peer), theirs in field.items():
            ours = field[scene, ""]
            work = f"{scene}: {JOBS} calls, {ours.lost} lost"
            if not peer:
                yield Row(work, "s", ours.seconds, "the ideal", ours.ideal)
                yield Row(f"{scene}: refused", "calls", ours.api.refused, "all jobs", JOBS)
                continue
            yield Row(work, "s", ours.seconds, f"{peer}, {theirs.lost} lost", theirs.seconds)
            yield Row(f"{scene}: refused", "calls", ours.api.refused, peer, theirs.api.refused)


def run() -> Iterator[Row]:
    contenders = {"": {"way": "rooms"}, **PEERS}
    return race({(scene, name): SCENES[scene] | setup for scene in SCENES for name, setup in contenders.items()})
