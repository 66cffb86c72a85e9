"""The store's figures for Prometheus. It needs ``later-plugins[metrics]``."""

from ..core.errors import ConfigurationError

try:
    from .collector import Collector
except ModuleNotFoundError as error:
    if error.name != "prometheus_client":
        raise
    raise ConfigurationError("metrics need prometheus_client: install later-plugins[metrics]") from None

__all__ = ["Collector"]
