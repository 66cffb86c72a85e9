"""Values that alerts and their Lua share."""

from ..jobs.engine import alerts

KEPT_ALERTS, LONG_PAUSE = alerts.KEPT_ALERTS, alerts.LONG_PAUSE
