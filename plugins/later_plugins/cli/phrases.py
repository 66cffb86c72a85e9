"""The phrases of ``core``, for the commands."""

from ..core.phrases import clipped, counted, relative, span

__all__ = ["clipped", "counted", "relative", "span"]
