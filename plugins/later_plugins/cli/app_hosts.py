"""Which host an imported app uses. Celery and RQ are imported only by an app that uses them, or for the doctor."""

from __future__ import annotations

import sys
from collections.abc import Collection
from importlib.util import find_spec
from inspect import ismodule
from typing import Any

from ..core import hosts
from ..core.host_api import Host
from ..storage.base import Store
from .apps import import_app, importing


def find_celery_app(apps: Collection[object]) -> Any:
    """The Celery app in one of these modules, or in the ``celery`` module of a package, as `celery -A` finds it."""
    packages = [app.__name__ for app in apps if ismodule(app) and hasattr(app, "__path__")]
    inner = [import_app(f"{package}.celery") for package in packages if find_spec(f"{package}.celery")]
    return _instance([*apps, *inner], "celery", "Celery")


def adopt(apps: Collection[object]) -> None:
    """Let the app's Celery app or RQ queue name the store, as it does in a worker."""
    if app := find_celery_app(apps):
        with importing("the Celery app's tasks"):
            app.loader.import_default_modules()
        if "later_celery" in sys.modules:
            from later_celery.host import host_of

            _adopt(host_of(app), by_name=any(app is given for given in apps))
    elif "later_rq" in sys.modules and (queue := _instance(apps, "rq", "Queue")) is not None:
        from later_rq.inspection import host_of_queue

        by_name = any(queue is given for given in apps)
        _adopt(host_of_queue(queue, by_name=by_name), by_name=by_name)


def _adopt(host: Host, *, by_name: bool) -> None:
    """``--app module:name`` outranks the app that the module gives to ``configure``."""
    if by_name or not hosts.named_host():
        hosts.prefer(host)


def app_host(store: Store) -> Host:
    """The host whose jobs the imported app sends."""
    from ..worker.host import host as local

    host = hosts.default_host() or local
    if type(host).__module__.startswith("later_rq"):
        from later_rq.inspection import host_beside

        return host_beside(host, getattr(store, "given", None))
    return host


def _instance(places: Collection[object], package: str, name: str) -> Any:
    """The first of a package's class among these objects and modules, if that package has been imported."""
    kind = getattr(sys.modules.get(package), name, ())
    values = (value for place in places for value in (list(vars(place).values()) if ismodule(place) else [place]))
    return next((value for value in values if issubclass(type(value), kind)), None)  # isinstance wakes lazy proxies
