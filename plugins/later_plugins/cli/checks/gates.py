"""Looks for Celery and RQ workers that the store has not heard of, and which so keep no limit."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from importlib.util import find_spec
from typing import Any

from ...core import hosts
from ...core.broker_words import host_in_words, host_name
from ...core.messages import Route
from ...core.phrases import counted
from ...health.finding import Finding
from ...jobs import queries
from ...rooms.queries import waiting_by_route
from ...storage.base import Store
from ..app_hosts import app_host, find_celery_app
from ..errors import is_expected
from ..options import imported_apps

Census = Callable[[], dict[str, list[str]]]

_FIXES = {
    "celery": "import later_celery in its app, and give it this store",
    "rq": "start it with `rq worker -w later_rq.Worker`, and give it this store",
}


def gates(store: Store) -> Iterator[Finding]:
    workers, backlog, waiting = queries.live_workers(store), queries.backlog(store), waiting_by_route(store)
    routes = {*waiting, *backlog.unstarted, *(route for worker in workers for route in worker.routes)}
    in_use = {host_name(route) for route in (*routes, *backlog.unpublished)}
    for host, census in (("celery", _celery()), ("rq", _rq(store))):
        if census:
            ours = {Route.parse(route).queue for route in routes if host_name(route) == host}
            yield from _compare(store, host, census, ours, host in in_use)
        elif host in in_use:
            yield Finding(
                "gates",
                "skipped",
                f"the {host_in_words(host)} workers were not asked whether they enforce limits",
                "give --app MODULE",
            )


def _compare(store: Store, host: str, census: Census, ours: set[str], in_use: bool) -> Iterator[Finding]:
    title = host_in_words(host)
    try:
        live = census()
    except Exception as error:
        if not is_expected(error):
            raise
        if in_use or imported_apps():  # otherwise it was a guess, and the store's user may be kept to our keys
            yield Finding("broker", "fault", str(error), f"start the {title} broker, or correct its address")
        return
    gated = {worker.name for worker in queries.live_workers(store)}  # read second, for a worker that has just started
    for name in sorted(live.keys() - gated):
        message = (
            f"the {title} worker {name} (on {', '.join(live[name])}) does not enforce this store's limits: "
            "it runs without later-plugins, or uses another store"
        )
        # One that serves none of our queues may belong to an app with no use for a gate.
        harmless = bool(ours) and not ours & {"", *live[name]}
        yield Finding("gates", "warning" if harmless else "fault", message, _FIXES[host])
    if live.keys() <= gated and (live or in_use):
        yield Finding("gates", "ok", f"{counted(len(live), f'{title} worker')} found, and none ignores limits")


def _celery() -> Census | None:
    apps = imported_apps().values()
    app = apps and (find_celery_app(apps) or getattr(hosts.default_host(), "app", None))
    if not app:
        return None
    from later_celery.host import host_of
    from later_celery.inspection import live_workers

    return lambda: live_workers(host_of(app))


def _rq(store: Store) -> Census | None:
    """The app's Redis, or else the store's."""
    host: Any = app_host(store) if imported_apps() else None
    connection = host.connection if host and host_name(host.broker) == "rq" else getattr(store, "given", None)
    if connection is None or not find_spec("rq"):
        return None
    from later_rq.inspection import live_workers

    return lambda: live_workers(connection)
