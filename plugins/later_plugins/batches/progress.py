"""A batch's progress bar."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def progress_bar(*, shown: bool) -> Iterator[Callable[[int, int, int], None]]:
    """Gives ``show(total, pending, failed)``. Off a terminal, only the last line is written."""
    if not shown:
        yield lambda *_: None
        return

    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn

    columns = (BarColumn(bar_width=30), MofNCompleteColumn(), "{task.description}", TimeRemainingColumn(), "left")
    with Progress(*columns, console=Console(stderr=True), auto_refresh=False, redirect_stdout=False) as bar:
        task = bar.add_task("", total=None)
        at_first: int | None = None

        def show(total: int, pending: int, failed: int) -> None:
            nonlocal at_first
            ended = total - pending
            at_first = ended if at_first is None else at_first
            rate = max(ended - at_first, 0) / max(bar.tasks[0].elapsed or 0, 0.001)
            text = f"[red]{failed} failed[/] " * bool(failed) + f"{rate:.1f}/s"
            bar.update(task, total=total, completed=ended, description=text, refresh=True)

        yield show
