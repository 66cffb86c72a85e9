"""One module for each section. Importing one registers its routes."""

from . import batches, bulk, jobs, overview, rooms, schedules, streams, workers, workflows

__all__ = ["batches", "bulk", "jobs", "overview", "rooms", "schedules", "streams", "workers", "workflows"]
