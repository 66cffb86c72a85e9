"""Waiting rooms: jobs wait in the store until their limits have capacity."""
