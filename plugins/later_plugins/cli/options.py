"""``--db``, ``--url`` and ``--app``, which every command that uses the store takes."""

from __future__ import annotations

from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any

import click

from ..core import settings
from ..storage.base import Store, waiting_up_to
from ..storage.current import current_store
from ..storage.existing import missing_file, refuse_folder, require_existing
from .app_hosts import adopt
from .apps import app_names, import_app
from .errors import Mistake

Body = Callable[..., Any]

NAME_YOURS = "name yours with --db PATH, --url URL or --app MODULE"
_RETRY_TIMEOUT = 1.0  # someone at a prompt would rather hear that Redis is down than wait for it
_OPTIONS = (
    click.option("--db", metavar="PATH", help="A SQLite store.  [env: LATER_DB]"),
    click.option("--url", metavar="URL", help="A redis:// or sqlite:/// store.  [env: LATER_URL]"),
    click.option("--app", "-A", metavar="MODULE", multiple=True, help="The app to import.  [env: LATER_APP]"),
    click.option("--namespace", metavar="NAME", help="The store's namespace.  [env: LATER_NAMESPACE]"),
)


def store_options(*, create: bool = False, needs_app: bool = False) -> Callable[[Body], Body]:
    """Import the app and choose the store before the command's body, which finds it with ``current_store()``.

    Goes below ``@click.command``. A SQLite file must exist already, unless ``create`` is true.
    """

    def decorate(body: Body) -> Body:
        @wraps(body)
        def command(*, db: str | None, url: str | None, app: tuple[str, ...], namespace: str | None, **own: Any) -> Any:
            context = click.get_current_context()
            given: dict[str, Any] = {"store": _target(db, url), "namespace": namespace}
            given = {name: value for name, value in given.items() if value is not None}
            # The command line outranks whatever the app configures as it is imported.
            context.with_resource(settings.pinned(**given))
            settings.configure(**given)
            apps = context.meta[__name__] = {name: import_app(name) for name in app_names(app)}
            if needs_app and not apps:
                raise click.UsageError("give --app MODULE, or set LATER_APP", context)
            adopt(apps.values())
            store = _chosen_store()
            if not create:
                require_existing(store, NAME_YOURS)
                if store.kind == "redis":
                    context.with_resource(waiting_up_to(_RETRY_TIMEOUT))
            return body(**own)

        for option in reversed(_OPTIONS):
            option(command)
        return command

    return decorate


def awaited_file(store: Store) -> Path | None:
    """For a command that can wait for its store: the file, if it is not there yet. One that is must be a store."""
    if (path := missing_file(store)) is None:
        require_existing(store, NAME_YOURS)
    return path


def imported_apps() -> dict[str, object]:
    """What ``--app`` or ``LATER_APP`` named, by its dotted name."""
    apps: dict[str, object] = click.get_current_context().meta[__name__]
    return apps


def _target(db: str | None, url: str | None) -> str | Path | None:
    if db is not None and url is not None:
        raise click.UsageError("give --db or --url, not both", click.get_current_context())
    if (text := db if url is None else url) is None:
        return None
    if not (text := text.strip()):
        raise Mistake(f"{'--db' if url is None else '--url'} is empty")
    return Path(text) if url is None and "://" not in text else text


def _chosen_store() -> Store:
    """Brings forward the errors in an address that would otherwise come as tracebacks, or be waited out."""
    try:
        store = current_store()
    except RuntimeError as error:  # pathlib's, for an unknown ~user or a loop of links
        raise Mistake(f"the store's path cannot be followed: {error}") from error
    refuse_folder(store)
    return store
