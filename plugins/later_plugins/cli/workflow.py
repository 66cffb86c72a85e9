"""``later workflow``."""

from __future__ import annotations

from collections.abc import Sequence

import click

from ..api import StepStatus, WorkflowRun
from ..core.phrases import clipped, counted
from ..storage.current import current_store
from ..workflows.queries import RunRecord, find_runs, run_by_id, run_ids_starting
from .errors import Mistake
from .groups import Actions
from .options import store_options
from .output import cell, json_option, moment, print_fields, print_json, print_table, say, state
from .paging import Page, page_options
from .workflow_graph import rails

_STATES = click.Choice(["running", "succeeded", "failed", "cancelled"], case_sensitive=False)
_SHORTEST_PREFIX = 4
_PARENTS_SHOWN = 3
_LONGEST_FAILURE = 200
_run_argument = click.argument("run_id", metavar="RUN")


@click.group("workflow", cls=Actions)
def command() -> None:
    """Show, retry or cancel workflow runs. With no action, list them.

    RUN is a run's id, or its first few characters.
    """


@command.command("list")
@click.argument("name", required=False)
@click.option("--state", "wanted", type=_STATES, help="Only the runs in this state.")
@page_options
@store_options()
def list_runs(name: str | None, wanted: str | None, page: Page) -> None:
    """List runs, newest first; with NAME, those of one workflow."""
    name = name and name.strip()
    page.show(
        page.ordered(find_runs(current_store(), name, wanted), lambda run: (-run.created, run.id)),
        ("run", "workflow", "state", "steps", "started"),
        lambda run: (run.id, run.name, state(run.state), f"{run.succeeded:,}/{run.total:,}", moment(run.created)),
        _document,
        "No runs match." if name or wanted else "There are no runs.",
    )


@command.command()
@_run_argument
@json_option
@store_options()
def show(run_id: str, as_json: bool) -> None:
    """Draw a run's graph, with each step's state."""
    status = _find(run_id).status()
    if as_json:
        print_json(status)
        return
    fields = {"run": status.id, "workflow": status.workflow, "state": state(status.state)}
    print_fields({**fields, "started": status.started, "ended": status.ended})
    say("")
    drawing = rails({name: step.after for name, step in status.steps.items()})
    width = max(map(len, drawing or [""]))
    rows = [
        (f"{drawing[index]:{width}}  {name}" if drawing else name, state(step.state), _detail(step, not drawing))
        for index, (name, step) in enumerate(status.steps.items())
    ]
    print_table(("step", "state", ""), rows, show_header=False)


@command.command()
@_run_argument
@store_options()
def retry(run_id: str) -> None:
    """Resume from the steps that did not succeed."""
    run = _find(run_id)
    before = run_by_id(current_store(), run.id)
    if count := run.retry():
        say(f"Retrying {counted(count, 'step')} of {run.id}.")
    elif before and before.stopped and not run.status().done:
        say(f"Resumed {run.id}.")
    else:
        raise Mistake(f"no step of {run.id} has failed, expired or been cancelled")


@command.command()
@_run_argument
@store_options()
def cancel(run_id: str) -> None:
    """Stop the steps that have not started."""
    run = _find(run_id)
    if not run.cancel():
        raise Mistake(f"{run.id} has already ended: its state is {run.status().state}")
    left = [name for name, found in run.status().states.items() if found == "running"]
    say(f"Cancelled {run.id}." + (f" Still running: {_some(left)}." if left else ""))


def _find(text: str) -> WorkflowRun:
    run, store = WorkflowRun(text), current_store()
    if len(run.id) < _SHORTEST_PREFIX or run_by_id(store, run.id):
        return run
    ids = run_ids_starting(store, run.id)
    if len(ids) > 1:
        raise Mistake(f"{run.id} is the start of several runs' ids: {_some(ids)}")
    return WorkflowRun(ids[0]) if ids else run  # which raises RunNotFound when it is used


def _document(run: RunRecord) -> dict[str, object]:
    counts = {name: getattr(run, name) for name in ("total", "succeeded", "failed")}
    times = {"started": moment(run.created), "ended": moment(run.ended)}
    return {"id": run.id, "workflow": run.name, "state": run.state, **counts, **times}


def _detail(step: StepStatus, with_parents: bool) -> str:
    notes = [f"after {_some(step.after)}"] if with_parents and step.after else []
    if step.failure:
        notes.append(clipped(" ".join(str(step.failure).split()), _LONGEST_FAILURE))
    elif step.cause:
        notes.append(f"because of {step.cause}")
    elif step.wait_for and step.state in ("pending", "awaiting"):
        notes.append(f"needs {step.wait_for}" + (f" by {cell(step.deadline)}" if step.deadline else ""))
    return "; ".join(notes)


def _some(names: Sequence[str]) -> str:
    more = len(names) - _PARENTS_SHOWN
    return ", ".join(names[:_PARENTS_SHOWN]) + (f" and {more:,} more" if more > 0 else "")
