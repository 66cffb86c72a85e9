"""Waiting rooms, batches, schedules and workflows for background jobs."""
