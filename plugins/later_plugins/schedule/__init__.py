"""Deferred and recurring jobs."""
