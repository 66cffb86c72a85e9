"""Has the pumps repair the damage that steps come across."""

from ..jobs.plugins import Plugin
from .periodic import RepairWork

plugin = Plugin(periodic=RepairWork)
