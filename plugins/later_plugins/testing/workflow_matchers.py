"""Matchers on workflow runs."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, get_args

from ..core.errors import ConfigurationError
from ..core.text import suggest
from ..workflows.run import WorkflowRun
from ..workflows.status import RunEnd, StepState
from .matcher import Match, Matcher

_ENDS = get_args(RunEnd)
_SHOWN = 10


class have_finished(Matcher):
    """The run (or its id) has ended in ``state``, with whichever steps' states and results are given."""

    def __init__(
        self,
        state: RunEnd = "succeeded",
        *,
        steps: Mapping[str, StepState] | None = None,
        results: Mapping[str, Any] | None = None,
    ) -> None:
        self._state = str(state).strip().lower()
        if self._state not in _ENDS:
            raise ConfigurationError(f"state={state!r} is not one of {', '.join(_ENDS)}{suggest(self._state, _ENDS)}")
        self._steps, self._results = dict(steps or {}), dict(results or {})

    @property
    def expected(self) -> str:
        given = {"steps": self._steps, "results": self._results}
        return f"have {self._state}" + "".join(f", with {name}={value!r}" for name, value in given.items() if value)

    def match(self, subject: Any) -> Match:
        run = WorkflowRun(subject)
        status = run.status()
        wrong = [
            f"{name}: {f'its {what} is {found[name]!r}' if name in found else f'no {what}'}, not {value!r}"
            for what, wanted, found in (
                ("state", self._steps, status.states),
                ("result", self._results, run.results() if self._results else {}),
            )
            for name, value in wanted.items()
            if name not in found or found[name] != value
        ]
        unfinished = [
            f"{name}: {step.state}" + (f" ({step.failure})" if step.failure else "")
            for name, step in status.steps.items()
            if step.state not in ("succeeded", "pending", "skipped")
        ]
        holds = status.state == self._state and not wrong
        return Match(holds, f"the run of {status.workflow}", f"it {status.state}", [*wrong, *unfinished][:_SHOWN])
