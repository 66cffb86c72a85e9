"""``later top``"""

from __future__ import annotations

import os
import select
import sys
import termios
import time
import tty
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

import click
from rich.live import Live

from ..core.durations import SECOND, milliseconds
from ..core.errors import StoreUnavailable
from ..storage.current import current_store
from .options import store_options
from .output import cell, console, print_plainly
from .top_frame import Upcoming, frame

_ONCE_HEIGHT = 200


@click.command("top")
@click.option("--interval", metavar="DURATION", default="1s", help="The time between frames.  [default: 1s]")
@click.option("--once", is_flag=True, help="Print one frame, as it does off a terminal.")
@store_options()
def command(interval: str, once: bool) -> None:
    """Watch rooms, held keys, batches, workers and what is due. Press q to leave."""
    pause, store, screen = milliseconds(interval, "--interval", positive=True) / SECOND, current_store(), console()
    if once or not sys.stdout.isatty():
        screen.width = min(screen.width, 160)
        print_plainly(frame(store, screen.width, _ONCE_HEIGHT), screen)
        return
    upcoming = Upcoming()
    first = frame(store, *screen.size, upcoming)  # a wrong store is an error here; later on, an outage is waited out
    with (
        suppress(KeyboardInterrupt),
        _keys() as quits,
        Live(first, console=screen, screen=True, auto_refresh=False) as live,
    ):
        live.refresh()
        while not quits(pause):
            try:
                live.update(frame(store, *screen.size, upcoming), refresh=True)
            except StoreUnavailable as error:
                live.update(cell(f"{error} Trying again.", "red"), refresh=True)


@contextmanager
def _keys() -> Iterator[Callable[[float], bool]]:
    """Gives a function that waits so many seconds, or until a key is pressed, and says whether that was q."""

    def quits(seconds: float) -> bool:
        if not sys.stdin.isatty():
            time.sleep(seconds)
            return False
        pressed = select.select([sys.stdin], [], [], seconds)[0]
        # Unbuffered, or a key that came with another would wait where select cannot see it.
        return bool(pressed) and os.read(sys.stdin.fileno(), 1).lower() in (b"q", b"")

    before = termios.tcgetattr(sys.stdin) if sys.stdin.isatty() else None
    try:
        if before:
            tty.setcbreak(sys.stdin)
        yield quits
    finally:
        if before:
            termios.tcsetattr(sys.stdin, termios.TCSADRAIN, before)
