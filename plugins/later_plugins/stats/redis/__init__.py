"""Counters and history on Redis."""
