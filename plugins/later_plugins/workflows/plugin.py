"""Makes runs the owners of their steps' jobs."""

from pathlib import Path

from ..jobs.plugins import Plugin
from .sqlite.runs import SCHEMA, Runs

plugin = Plugin(
    lua=[Path(__file__).parent / "lua" / "lib" / "workflows.lua"], provides=["step"], schema=SCHEMA, sqlite=Runs
)
