"""A worker's reports to its store, in a form that can wait in a file. Each is safe to send twice."""

from __future__ import annotations

import json
import time
from collections.abc import Sequence
from dataclasses import asdict, dataclass

from ..core.durations import describe
from ..core.messages import Outcome
from ..core.records import load
from ..jobs.attempts import Completion, Verdict
from ..jobs.store import JobStore
from ..rooms.retry_after import MOST_TIMES, MOST_WAIT, WaitedTooLong

_SHORTEST_DELAY = 10
"""The store backs off for anything shorter."""


@dataclass
class Ending:
    """The end of a job that is not running. ``seen`` means that its host knows already."""

    id: str
    state: str
    failure: str | None = None
    seen: bool = False


@dataclass
class Postponement:
    id: str
    token: str
    delay: int
    rooms: Sequence[str]
    made: float
    """When the delay began, by ``time.time``."""
    guessed: bool = False
    """The provider named no delay."""

    def tell(self, jobs: JobStore, elapsed: int = 0) -> Verdict:
        """The verdict is ``run`` if the job has waited too much."""
        delay = max(self.delay - elapsed, min(self.delay, _SHORTEST_DELAY))
        return jobs.postpone(
            self.id, self.token, delay, self.rooms, most_times=MOST_TIMES, most_wait=MOST_WAIT, guessed=self.guessed
        )


@dataclass
class Unclaimed:
    """The jobs that the store may have started under these tokens, and that no process has in hand."""

    tokens: Sequence[str]
    lost: bool = False
    """The process died while taking them, and perhaps because of them."""


Report = Completion | Ending | Postponement | Unclaimed
_KINDS: dict[str, type[Report]] = {kind.__name__: kind for kind in (Completion, Ending, Postponement, Unclaimed)}


def dumps(report: Report) -> str:
    return json.dumps([type(report).__name__, asdict(report)])


def loads(text: str) -> Report:
    kind, fields = json.loads(text)
    return load(_KINDS[kind], fields)


def waited_too_long() -> WaitedTooLong:
    limits = f"more than {MOST_TIMES:,} times, or for more than {describe(MOST_WAIT)} in all"
    return WaitedTooLong(f"the job was told to wait {limits}")


def tell(jobs: JobStore, report: Report) -> None:
    if isinstance(report, Completion):
        jobs.finish(report)
    elif isinstance(report, Ending):
        jobs.end(report.id, report.state, report.failure, seen=report.seen)
    elif isinstance(report, Postponement):
        if report.tell(jobs, max(int((time.time() - report.made) * 1_000), 0)).action == "run":
            failure = Outcome.failed(waited_too_long()).failure_json
            jobs.finish(Completion(report.id, report.token, "failed", failure=failure, unseen=True))
    else:
        for token in report.tokens:
            if (job_id := jobs.held(token)) is not None:
                jobs.finish(Completion(job_id, token, "lost") if report.lost else Completion.unbegun(job_id, token))
