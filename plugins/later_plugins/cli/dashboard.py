"""``later dashboard``"""

from __future__ import annotations

import logging
import os
import secrets
import signal
import socket
from contextlib import suppress

import click

from ..storage.current import current_store
from .errors import Mistake
from .options import NAME_YOURS, awaited_file, store_options
from .output import note, say

_USUAL_PORT = 8750
_TOKEN = "LATER_DASHBOARD_TOKEN"


@click.command("dashboard")
@click.option(
    "--port", "-p", metavar="N", type=click.IntRange(0, 65_535), help=f"[default: {_USUAL_PORT}, or else a free one]"
)
@click.option("--read-only", is_flag=True, help="Allow no changes.")
@store_options(create=True)
def command(port: int | None, read_only: bool) -> None:
    """Serve the web dashboard to this machine alone, and print its address.

    The address has a new token in it, unless LATER_DASHBOARD_TOKEN sets one.
    """
    try:
        import waitress  # type: ignore[import-untyped]

        from ..dashboard.standalone import Standalone
    except ModuleNotFoundError as error:
        raise Mistake(f"the dashboard needs {error.name}: pip install 'later-plugins[dashboard]'") from error

    store = current_store()
    # It may well start before the first worker, but must make no file at a mistyped path.
    if awaited := awaited_file(store):
        note(f"There is no store at {awaited} yet. If that is the wrong place, {NAME_YOURS}.")
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)  # it warns whenever a request waits for a thread
    given = os.environ.get(_TOKEN, "").strip()
    token = given or secrets.token_urlsafe(24)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with _listen(port) as listener, suppress(KeyboardInterrupt):
        port = listener.getsockname()[1]
        application = Standalone(token, port, "view" if read_only else "operate", awaited)
        server = waitress.create_server(application, sockets=[listener], threads=8, max_request_body_size=1024 * 1024)
        # A token that outlives this process is not printed, since a service's output is kept as a log.
        say(f"http://127.0.0.1:{port}/" + ("" if given else f"?token={token}"))
        how = f" Add ?token= and the value of {_TOKEN} to that address." if given else ""
        note(f"Serving the dashboard of {store.location}.{how} Ctrl-C stops it.")
        server.run()


def _listen(port: int | None) -> socket.socket:
    try:
        return socket.create_server(("127.0.0.1", _USUAL_PORT if port is None else port))
    except OSError as error:
        if port is None:
            return _listen(0)
        raise Mistake(f"cannot listen on port {port}: {os.strerror(error.errno or 0)}; give another --port") from error
