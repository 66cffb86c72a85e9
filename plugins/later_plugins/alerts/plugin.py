"""Keeps a test's hooks to itself. The pump delivers alerts on its own, after the step that may have raised them."""

from ..core.drivers import Sandbox
from ..jobs.plugins import Plugin


def _isolate(sandbox: Sandbox) -> None:
    from . import hooks

    sandbox.patch(hooks, "registered", hooks.registered.copy())


plugin = Plugin(isolate=_isolate)
