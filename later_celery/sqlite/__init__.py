"""``later+sqlite://``: a Celery broker and result backend in one file."""

from __future__ import annotations

from celery.app.backends import BACKEND_ALIASES
from kombu.transport import TRANSPORT_ALIASES


def register() -> None:
    """Teach kombu and Celery the scheme. Both look up the part before the plus sign."""
    TRANSPORT_ALIASES["later"] = f"{__name__}.transport:Transport"
    BACKEND_ALIASES["later"] = f"{__name__}.backend:Backend"
