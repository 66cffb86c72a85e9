"""Has the pumps repair the damage that steps come across."""

from ..jobs.plugins import Plugin
from .duty import RepairDuty

plugin = Plugin(duty=RepairDuty)
