"""Makes runs the owners of their steps' jobs."""

from pathlib import Path

from ..jobs.plugins import Plugin
from .engine.runs import SCHEMA, Runs

plugin = Plugin(
    lua=[Path(__file__).parent / "redis" / "lua" / "lib" / "workflows.lua"],
    provides=["step"],
    schema=SCHEMA,
    sqlite=Runs,
)
