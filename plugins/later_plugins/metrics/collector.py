"""A collector for ``prometheus_client``."""

from __future__ import annotations

import logging
from collections.abc import Iterable

from prometheus_client import registry
from prometheus_client.core import GaugeMetricFamily, Metric

from ..core.errors import LaterError
from ..core.hosts import host_in_use, using
from ..storage.base import waiting_up_to
from ..storage.current import runtime_of
from .series import Families, read

log = logging.getLogger("later")

_RETRY_TIMEOUT = 0.5  # enough for a connection that was dropped, and well within a scrape's timeout


class Collector(registry.Collector):
    """Reads the store at each scrape, so one of them covers the whole fleet. Making or registering it reads nothing."""

    def __init__(self) -> None:
        self._host = host_in_use()
        self._complaint: str | None = None

    def describe(self) -> Iterable[Metric]:
        return [_up(0), *Families().values()]

    def collect(self) -> Iterable[Metric]:
        """If the store cannot be read there is only ``later_store_up``, since zeros would pass for an idle fleet."""
        try:
            with using(self._host), waiting_up_to(_RETRY_TIMEOUT):
                families = read(runtime_of(self._host).store)
        except Exception as error:  # the application's own metrics are in the same scrape
            if str(error) != self._complaint:
                log.error("the metrics cannot be read: %s", error, exc_info=not isinstance(error, LaterError))
            self._complaint = str(error)
            return [_up(0)]
        self._complaint = None
        return [_up(1), *families.values()]


def _up(value: int) -> Metric:
    return GaugeMetricFamily("later_store_up", "Whether the store could be read.", value)
