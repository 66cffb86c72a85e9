"""``later metrics``"""

from __future__ import annotations

import logging
import signal
from contextlib import suppress

import click

from ..storage.current import current_store
from .errors import Mistake
from .options import store_options


@click.command("metrics")
@click.option("--port", type=click.IntRange(0, 65_535), metavar="N", help="Serve them on this port; 0 picks one.")
@click.option("--bind", metavar="ADDRESS", help="The address to serve on, such as 0.0.0.0.  [default: 127.0.0.1]")
@store_options()
def command(port: int | None, bind: str | None) -> None:
    """Print the store's metrics in Prometheus's text format, or serve them.

    They cover the whole fleet, so run one of these for a store. With --port it stops on SIGTERM or Ctrl-C.
    """
    from ..metrics import Collector  # first, since it says what to install

    # isort: split
    from prometheus_client import CollectorRegistry, generate_latest, start_http_server

    registry = CollectorRegistry()
    registry.register(Collector())
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    if port is None:
        if bind is not None:
            raise click.UsageError("--bind needs --port", click.get_current_context())
        text = generate_latest(registry).decode()
        click.echo(text, nl=False)
        click.get_current_context().exit(1 if "\nlater_store_up 0" in text else 0)

    address = (bind or "").strip().strip("[]") or "127.0.0.1"
    try:
        server, thread = start_http_server(port, address, registry)
    except (OSError, UnicodeError) as error:
        raise Mistake(f"cannot serve on port {port} of {address}: {error}. Give another --port or --bind") from error
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        place = f"[{address}]" if ":" in address else address
        click.echo(f"Serving the metrics of {current_store().location} at http://{place}:{server.server_port}/metrics")
        thread.join()
    server.shutdown()
    server.server_close()
