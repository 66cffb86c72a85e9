"""Append-only logs of events, their consumer groups and their subscriptions."""
