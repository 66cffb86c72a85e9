"""A web dashboard for any host and store. Run ``later dashboard``, or mount a ``Dashboard`` in your own site."""

try:
    from .mounting import Dashboard
except ModuleNotFoundError as error:
    if error.name not in ("a2wsgi", "jinja2", "markupsafe", "werkzeug"):
        raise
    raise ModuleNotFoundError(
        f"the dashboard needs {error.name}: pip install 'later-plugins[dashboard]'", name=error.name
    ) from None

__all__ = ["Dashboard"]
