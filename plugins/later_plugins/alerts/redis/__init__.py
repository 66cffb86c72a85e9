"""Alerts on Redis."""
